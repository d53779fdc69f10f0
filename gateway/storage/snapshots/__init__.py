"""Snapshots of working folders, for `gatewright undo`.

Each folder has a git object store of its own under `snapshots/` in the home, with an index of its own. The
user's repository is only read. A snapshot is a commit with no parent, so any one can be forgotten.

`history.py` takes and lists snapshots, `restoring.py` puts one back, and `object_store.py` runs git.
"""
