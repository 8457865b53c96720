"""The diary: an entry for each day, week and month."""
