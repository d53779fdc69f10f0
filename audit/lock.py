"""An exclusive lock between processes on an open file or a folder. Windows needs its own functions."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gatewright.audit.atomic import make_folder

_FIRST_PAUSE_SECONDS = 0.00005
_MAX_PAUSE_SECONDS = 0.002
_LOOK_SECONDS = 0.1


class Holder(NamedTuple):
    pid: int
    name: str
    is_stopped: bool


def acquire(descriptor: int, deadline: float) -> bool:
    """Take the lock, or return False once `time.monotonic()` passes `deadline` or its holder is stopped.

    This polls because a blocking `flock` has no timeout, and would hang behind a stopped process.
    """
    pause = _FIRST_PAUSE_SECONDS
    next_look = None
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            now = time.monotonic()
            if now >= deadline:
                return False
            next_look = next_look or now + _LOOK_SECONDS
            if now >= next_look:
                next_look = now + _LOOK_SECONDS
                found = holder(descriptor)
                if found and found.is_stopped:
                    return False
            time.sleep(pause)
            pause = min(pause * 2, _MAX_PAUSE_SECONDS)
        else:
            return True


def holder(descriptor: int) -> Holder | None:
    """The process that has the file locked, where Linux's /proc names it."""
    with suppress(OSError, ValueError, IndexError):
        inode = os.fstat(descriptor).st_ino
        for line in Path("/proc/locks").read_text().splitlines():
            _, kind, _, _, pid, file, *_ = line.split()
            if kind == "FLOCK" and file.endswith(f":{inode}"):
                head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
                return Holder(int(pid), head.partition("(")[2], tail.split()[0] == "T")
    return None


def release(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def locked(folder: Path, seconds: float) -> Iterator[None]:
    """Holds an exclusive lock on a folder. Raises TimeoutError, an OSError, after waiting `seconds`."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not acquire(descriptor, time.monotonic() + seconds):
            raise TimeoutError(f"another process has kept it locked for {seconds:g} seconds")
        yield
    finally:
        os.close(descriptor)
