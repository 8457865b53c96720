"""The people and things that memories name, and how they are related."""
