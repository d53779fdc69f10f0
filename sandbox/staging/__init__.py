"""Staged writes: changes that a sandbox made in an overlay, and not in the real folder.

Start at `overlay`, which lists them. `committing` checks them and applies them to the real folder.
"""

from gatewright.sandbox.staging.committing import commit_changes, refused_changes, without_refused
from gatewright.sandbox.staging.overlay import Change, Entry, Overlay, make_readable, open_file, remove_tree

__all__ = [
    "Change",
    "Entry",
    "Overlay",
    "commit_changes",
    "make_readable",
    "open_file",
    "refused_changes",
    "remove_tree",
    "without_refused",
]
