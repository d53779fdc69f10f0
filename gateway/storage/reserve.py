"""Holds back some of the disk, so that a person can still prune, halt and uninstall when it is full."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

RESERVE_BYTES = 256 * 1024

_BLOCK_BYTES = 4096


def keep(home: Path, extra: int = 0) -> None:
    """Makes the reserve, or tops it up, if the disk has plenty of room. Otherwise this is one stat."""
    path = home / "reserve"
    wanted = RESERVE_BYTES + extra
    with suppress(OSError):
        if _size(path) < wanted and _free_bytes(home) > 2 * wanted:
            _fill(path, wanted)


def is_disk_full(home: Path) -> bool:
    return home.is_dir() and _free_bytes(home) < RESERVE_BYTES


@contextmanager
def released(home: Path) -> Iterator[None]:
    """Frees the reserve for the block, and then takes back what is left of it, for the next command."""
    path = home / "reserve"
    size = 0
    with suppress(OSError):
        size = _size(path)
        path.unlink()
    try:
        yield
    finally:
        if size:
            with suppress(OSError):
                _fill(path, size)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _fill(path: Path, size: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
        for _ in range(0, size, _BLOCK_BYTES):
            file.write(os.urandom(_BLOCK_BYTES))  # zeros would take no room on a disk that compresses


def _free_bytes(home: Path) -> int:
    status = os.statvfs(home)
    return status.f_bavail * status.f_frsize
