"""An exclusive lock between processes on an open file. Windows needs its own pair of these functions."""

import fcntl
import time

_FIRST_PAUSE, _LONGEST_PAUSE = 0.00005, 0.002


def acquire(descriptor: int, deadline: float) -> bool:
    """Take the lock, or return False once `time.monotonic()` passes `deadline`.

    This polls because a blocking `flock` has no timeout, and would hang behind a stopped process.
    """
    pause = _FIRST_PAUSE
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
        else:
            return True


def release(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)
