"""Looking after the store: checks, counts, indexes and backups."""
