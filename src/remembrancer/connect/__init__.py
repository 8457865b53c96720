"""Entering Remembrancer in the settings files of MCP clients."""
