"""Checking a log: one receipt, or the whole of it against a key and checkpoints."""
