"""The default model: fetching it, building its graph and running it."""
