"""Tracks the files that running gateways were started with, so that every gateway guards them.

Each process lists its own in a file that it keeps locked. However a process ends, it leaves no lock.
"""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_FOLDER, _SUFFIX = "in-use", ".v1.json"

FileName = str | Path | None


class Files(NamedTuple):
    fixed: frozenset[str] = frozenset()  # may be read, and not changed
    secret: frozenset[str] = frozenset()


_own: list[tuple[Path, Files]] = []  # so that these are guarded here even if the disk is full


def files_in_use(home: Path) -> Files:
    found = [files for place, files in _own if place == home]
    with suppress(OSError):
        for name in os.listdir(folder := os.path.join(home, _FOLDER)):
            with suppress(OSError, ValueError, TypeError), open(os.path.join(folder, name), "rb") as file:
                if name.endswith(_SUFFIX) and is_locked(file.fileno()):
                    found.append(Files(*map(frozenset, json.load(file))))
    return Files(*(frozenset().union(*each) for each in zip(*found, strict=True)))


@contextmanager
def mark_in_use(
    home: Path, fixed: Iterable[FileName], secret: Iterable[FileName] = ()
) -> Iterator[OSError | None]:
    """Meanwhile they are guarded. Gives the reason, if other processes cannot be told so."""
    files = Files(_absolute(fixed), _absolute(secret))
    with ExitStack() as stack:
        _own.append(entry := (home, files))
        stack.callback(_own.remove, entry)
        failure = None
        try:
            _publish(home / _FOLDER, files, stack)
        except OSError as error:
            failure = error
        yield failure


def _publish(folder: Path, files: Files, stack: ExitStack) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    for other in folder.glob(f"*{_SUFFIX}"):
        with suppress(OSError), other.open("rb") as file:
            if not is_locked(file.fileno()):
                other.unlink()
    # It takes its name only once it is whole and locked, or another process would sweep it away.
    draft = folder / os.urandom(8).hex()
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    stack.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        with open(descriptor, "w", closefd=False) as text:
            json.dump(list(map(sorted, files)), text)
        stack.callback(remove_if_possible, draft.rename(draft.with_suffix(_SUFFIX)))
    finally:
        remove_if_possible(draft)


def _absolute(names: Iterable[FileName]) -> frozenset[str]:
    return frozenset(str(Path(os.path.expanduser(name)).absolute()) for name in names if name)


def is_locked(descriptor: int) -> bool:
    """Whether a live process holds this file for itself."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def remove_if_possible(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
