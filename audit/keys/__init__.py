"""A log's keys: storing, rotating and reading them.

Start at `store`, which makes and loads the secrets. A `rotation` receipt hands the log to a new key, and
`succession` lists those handovers. `files` reads public keys, and `vouching` ties a log's key to its fleet's.
"""
