"""Checks arguments against a JSON Schema that a server wrote, and so may be hostile."""
