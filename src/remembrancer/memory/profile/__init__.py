"""What an assistant is told about the person at the start."""
