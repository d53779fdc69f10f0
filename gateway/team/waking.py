"""Starts an enrolled home's reporter, and tells it that it is still wanted. Every gate imports this."""

import fcntl
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

WAKE_SECONDS = 5.0  # between looks, so that a reporter that cannot start is not started at every call

# The shell leaves at once, so the reporter is nobody's child and no decision waits for Python to start.
_START = '"$0" -P -m gatewright team sync --background &'
_KEPT = ("GATEWRIGHT_FSYNC", "GATEWRIGHT_SEGMENT_BYTES")


def enrolment_file(home: Path) -> Path:
    return home / "team" / "enrolment.json"


def reporter_file(home: Path) -> Path:
    """The reporter keeps it locked. Its time of modification is when a gate was last at work."""
    return home / "team" / "reporter"


def asking_file(home: Path) -> Path:
    """It is there while the server may have yet to hear of an approval. The reporter does not pause then."""
    return home / "team" / "asking"


def hurry(home: Path) -> None:
    """Brings the next round forward. A home that is not enrolled has no folder for the file."""
    with suppress(OSError):
        asking_file(home).touch()


def wake(home: Path) -> None:
    """Costs one `stat` in a home that is not enrolled. Raises OSError."""
    if not os.access(f"{home}/team/enrolment.json", os.F_OK):
        return
    path = reporter_file(home)
    if path.exists() and 0 <= time.time() - path.stat().st_mtime < WAKE_SECONDS:
        return
    with path.open("ab") as file:
        os.utime(path)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
    _start(home)


def _start(home: Path) -> None:
    import subprocess

    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _KEPT or not name.startswith(("GATEWRIGHT_", "SSL"))
    }
    subprocess.run(
        ["/bin/sh", "-c", _START, sys.executable],
        env=environment | {"GATEWRIGHT_HOME": str(home)},
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        check=False,
    )
