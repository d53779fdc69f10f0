"""An MCP tool with which an agent looks up its own session's receipts. Start at `server.py`."""
