"""The gate without MCP: the caller checks an action, runs it itself, and reports the result."""
