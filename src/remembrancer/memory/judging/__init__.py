"""Having the judges read what was stored, after the reply, and keeping what they say with each item."""
