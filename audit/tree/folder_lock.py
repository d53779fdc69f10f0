"""Taking turns at a folder."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audit import lock
from audit.atomic import make_folder


@contextmanager
def locked(folder: Path, seconds: float) -> Iterator[None]:
    """Raises TimeoutError, which is an OSError, if another process keeps it for that long."""
    make_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not lock.acquire(descriptor, time.monotonic() + seconds):
            raise TimeoutError(f"another process has kept it locked for {seconds:g} seconds")
        yield
    finally:
        os.close(descriptor)
