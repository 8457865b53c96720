"""The three toolsets. They only translate: every rule is in the core."""
