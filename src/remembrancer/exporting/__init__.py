"""Writing the store out, as an archive or as notes."""
