"""Sending one checkpoint, and the record by which the processes of one home share that work."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from gatewright import audit
from gatewright.gateway.storage.checkpoints.destinations import TIMEOUT_SECONDS, Destination, Folder, NotSent

LOCK_WAIT_SECONDS = 2 * TIMEOUT_SECONDS


class Progress:
    """A file for each destination. It holds what was last delivered, and its time is the last attempt's."""

    def __init__(self, home: Path, destination: Destination) -> None:
        name = sha256(os.fsencode(destination.address)).hexdigest()[:16]
        self._path = home / "checkpoints" / f"{name}.sent"

    def delivered(self) -> bytes:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return b""

    def delivered_size(self) -> int:
        size = b"".join(self.delivered().split(b"\n")[1:2])
        return int(size) if size.isdigit() else 0

    def claim(self, seconds: float) -> bool:
        """True for the first process to ask in each span of that length."""
        try:
            if 0 <= time.time() - self._path.stat().st_mtime < seconds:
                return False
        except FileNotFoundError:
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
        self._path.touch(mode=0o600)
        return True

    def record(self, note: bytes) -> None:
        self._path.write_bytes(note)  # if this is torn, a checkpoint is sent twice

    @contextmanager
    def turn(self) -> Iterator[None]:
        import fcntl

        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
            while True:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        raise NotSent("another process is still sending one there") from None
                    time.sleep(0.02)
            yield


def send(home: Path, destination: Destination) -> tuple["audit.SignedCheckpoint", bool]:
    """The current checkpoint, and whether it is new to the destination. Raises NotSent or LogError."""
    if not (home / "receipts").is_dir():
        raise audit.NoLog(home / "receipts")
    progress = Progress(home, destination)
    try:
        with progress.turn():
            signed = audit.sign_checkpoint(home)
            is_new = progress.delivered() != signed.note
            if is_new or isinstance(destination, Folder):  # a folder can be seen to have lost it
                destination.deliver(signed)
                progress.record(signed.note)
    except OSError as error:
        raise NotSent(f"cannot use {error.filename or home}: {error.strerror}") from None
    return signed, is_new
