"""Answering the hooks of coding clients, from the store here or through a server on another machine."""
