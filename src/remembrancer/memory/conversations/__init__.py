"""Logging conversations, and adding memories to prompts that did not ask for them."""
