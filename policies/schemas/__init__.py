"""Validates a call's arguments against its tool's JSON Schema.

The server wrote the schema, so it may be hostile. It is applied in a worker process with a limit on
processor time, and its references are never fetched.

Start with `checker.py`, which drives `worker.py`.
"""
