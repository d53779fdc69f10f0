"""Notices a result that the model saw and the gate did not, because its hook was killed or failed.

The hook after a tool holds a lock on a file of its own, and removes the file once the result is on record.
So a file that nobody holds stands for a result that was never read.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path

from gatewright.gateway.doors.hooks.events import Object, Stage

WAIT_SECONDS = 8.0  # for a scan that is still running
KEEP_SECONDS = 30 * 24 * 3600
MAX_MARKS = 256  # fewer are kept whatever their age, since the clock may be wrong


def guarding(
    home: Path, session: str, stage: Stage, event: Object, ticket: str
) -> AbstractContextManager[None]:
    """Around an event's work. A result is marked while it is read, and the next call waits for that."""
    if stage == "after":
        return _reading(home, session, str(event.get("tool_name")), ticket)
    if stage == "before":
        _wait_for_scans(home, session)
    return nullcontext()


@contextmanager
def _reading(home: Path, session: str, tool: str, ticket: str) -> Iterator[None]:
    """Unless the block ends without an error, the result stays marked as unread."""
    folder = home / "hooks" / "unread"
    for each in (home, folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"{_prefix(session)}{ticket}"
    draft = path.with_name(f"new-{path.name}")  # nobody must find it before it is locked
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "w", errors="replace") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        draft.rename(path)
        with suppress(OSError):  # on a full disk, its name is enough
            os.write(file.fileno(), tool[:128].encode(errors="replace"))
        yield
        path.unlink(missing_ok=True)


def collect(home: Path, session: str, note: Callable[[str], None]) -> None:
    """Calls `note` with the tool of each result that was left unread, or whose scan is overdue."""
    paths = list((home / "hooks" / "unread").glob("*"))
    for path in paths:
        with suppress(FileNotFoundError):
            if not path.name.startswith(_prefix(session)):
                if len(paths) > MAX_MARKS and time.time() - path.stat().st_mtime > KEEP_SECONDS:
                    path.unlink()
                continue
            with path.open(errors="replace") as file:
                if not _is_under_way(path, file.fileno()) and path.exists():
                    note(file.read() or "a tool")
                    path.unlink()


def _is_under_way(path: Path, fd: int) -> bool:
    """A scan that began beside this call, or that its hook is taking over, is of a result not yet shown."""
    _, nanos, pid = path.name.split("-")
    if not 0 <= time.time() - int(nanos) / 1e9 < WAIT_SECONDS:
        return False
    if not _is_free(fd):
        return True
    import psutil  # a supervisor, which loads only the standard library, never comes here

    try:
        return bool(psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _wait_for_scans(home: Path, session: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    for path in list((home / "hooks" / "unread").glob(f"{_prefix(session)}*")):
        with suppress(FileNotFoundError), path.open("rb") as file:
            while not _is_free(file.fileno()) and time.monotonic() < deadline:
                time.sleep(0.01)


def _is_free(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _prefix(session: str) -> str:
    return sha256(ascii(session).encode()).hexdigest()[:24] + "-"
