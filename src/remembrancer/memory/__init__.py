"""What can be done with a memory. Every rule lives here, and every function takes a `Context`."""
