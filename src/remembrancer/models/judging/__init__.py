"""The judges: what a sentence is, what a memory is about, and how two texts bear on each other."""
