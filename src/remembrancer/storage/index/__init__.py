"""Passages, and the keyword and vector indexes over them."""
