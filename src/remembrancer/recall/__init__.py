"""Finding the right memories for a query: candidates, ranking and relevance."""
