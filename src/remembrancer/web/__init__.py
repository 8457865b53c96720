"""The HTTP server: remote MCP, the REST API, the admin page and the chat gateway."""
