"""Trains the update to the default model, and its judges. See docs/model.md."""
