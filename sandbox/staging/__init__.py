"""Writes that a sandbox kept back: reading them as changes, and carrying them into the real folder."""

from sandbox.staging.committing import commit, refusals, without
from sandbox.staging.overlay import Change, Entry, Overlay, make_readable, open_file, remove_tree

__all__ = [
    "Change",
    "Entry",
    "Overlay",
    "commit",
    "make_readable",
    "open_file",
    "refusals",
    "remove_tree",
    "without",
]
