"""An exclusive lock between processes on an open file or a folder. Windows needs its own functions."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright.audit.atomic import make_folder

_FIRST_PAUSE_SECONDS = 0.00005
_MAX_PAUSE_SECONDS = 0.002


def acquire(descriptor: int, deadline: float) -> bool:
    """Take the lock, or return False once `time.monotonic()` passes `deadline`.

    This polls because a blocking `flock` has no timeout, and would hang behind a stopped process.
    """
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 2, _MAX_PAUSE_SECONDS)
        else:
            return True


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
