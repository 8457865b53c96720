"""The embedder and the chat client."""
