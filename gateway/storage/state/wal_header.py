"""The header of SQLite's WAL index, which every commit changes (sqlite.org/walformat.html).

Every call has to know whether the state has changed, and reading this costs a tenth of a query.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path

_BOTH_COPIES = 96

# Closing any descriptor of a file drops all of this process's locks on it, SQLite's too. So one is closed
# only after SQLite has deleted its file.
_descriptors: dict[tuple[int, int], int] = {}


def header_reader(database: Path) -> Callable[[], bytes]:
    """Good for as long as the caller's connection, which must have read something, stays open."""
    for identity, descriptor in list(_descriptors.items()):
        if not os.fstat(descriptor).st_nlink:
            os.close(_descriptors.pop(identity))
    index = f"{database.resolve()}-shm"
    status = os.stat(index)
    if (identity := (status.st_dev, status.st_ino)) not in _descriptors:
        _descriptors[identity] = os.open(index, os.O_RDONLY)
    return functools.partial(os.pread, _descriptors[identity], _BOTH_COPIES, 0)
