"""Examines a server, confined and among decoys, before anyone trusts it."""
