"""Pure functions on text: terms, passages, dates, entities, secrets."""
