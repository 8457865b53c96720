"""Bringing things in and taking them out."""
