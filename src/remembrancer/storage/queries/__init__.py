"""The SQL that both engines share, by subject."""
