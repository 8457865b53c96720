"""The command that coding clients run at each start, prompt and reply."""
