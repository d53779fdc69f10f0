"""Copies a log byte for byte, so that the copy still verifies. A fleet ships and mirrors logs this way.

Start at `source`, which reads raw lines with their positions. `copy` writes them out as a log again.
"""
