"""Hold the name of a file that a sandbox must not create.

Only what exists can be mounted on, so an empty folder stands there while any sandbox needs it. Its mode
marks it, and each sandbox holds a shared lock on it: removing it would undo the mounts of the others.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MARK = stat.S_IFDIR | stat.S_ISVTX | stat.S_IRWXU


@contextmanager
def placeholder(path: Path) -> Iterator[Path]:
    """Gives the place to guard: the path, or the first part of it that is missing or is not a folder."""
    place = next((part for part in reversed(path.parents) if _is_end(part)), path)
    held = _hold(place)
    try:
        yield place
    finally:
        if held is not None:
            with suppress(OSError):  # still in use, or the person has put something in it
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                place.rmdir()
            os.close(held)


def release_placeholder(path: Path) -> None:
    """Removes what a killed sandbox left for this path, unless another one holds it."""
    with suppress(OSError):
        if any(os.path.isdir(part) and _is_placeholder(part) for part in (path, *path.parents)):
            with placeholder(path):
                pass


def _is_end(part: Path) -> bool:
    return not os.path.isdir(part) or _is_placeholder(part)


def _is_placeholder(place: Path) -> bool:
    return place.lstat().st_mode & ~stat.S_ISGID == _MARK and not any(place.iterdir())


def _hold(place: Path) -> int | None:
    while True:
        with suppress(FileExistsError):
            place.mkdir(stat.S_IMODE(_MARK))
        with suppress(FileNotFoundError):
            if not _is_placeholder(place):
                return None
            held = os.open(place, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(held, fcntl.LOCK_SH)
            if os.fstat(held).st_nlink:  # or its last holder removed it while we waited
                return held
            os.close(held)
