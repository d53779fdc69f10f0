"""Tracks one writer's position in a segment that other processes also append to."""

import os
from contextlib import suppress
from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.errors import Displaced, LogError, Stranded
from gatewright.audit.keys import rotation
from gatewright.audit.record import Head


class Cursor:
    """An open segment and what was last seen of it. Hold the lock on `descriptor` to call its methods."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.head = record.EMPTY
        self.signer = ""  # the id of the key that must sign next; any may begin a log
        self.end = 0  # the offset just past the last whole line
        self.torn = b""  # what follows that line
        self._line = b""
        self._size = -1
        # Strings, because pathlib is too slow for every append.
        self._name = str(path)
        self._folder = f"{path.parent}{os.sep}"
        self._open()

    def close(self) -> None:
        self._file.close()

    def refresh(self) -> bool:
        """Catch up with other writers. False if the name now leads to another file, or was pruned."""
        try:
            status = os.stat(self._name)  # by name: the descriptor would go on taking writes once deleted
        except FileNotFoundError:
            if self.is_pruned():
                return False
            raise self._lost_error("deleted or moved") from None
        if (status.st_dev, status.st_ino) != self._identity:
            return False
        if status.st_size != self._size or self.torn:
            self._read_head(status.st_size)
        return True

    def reopen(self) -> None:
        """Move to the file that now has this name. The next `refresh` checks that it is the same log."""
        previous = self._file
        self._open()
        self._size = -1
        previous.close()

    def is_superseded(self) -> bool:
        return self.end > 0 and os.access(self._folder + segments.name_for(self.head.seq + 1), os.F_OK)

    def is_pruned(self) -> bool:
        from gatewright.audit.anchor import read_anchor

        anchor = read_anchor(self.path.parents[1])
        return anchor is not None and anchor.seq >= max(self.head.seq, segments.first_seq(self.path))

    def write(self, line: bytes, *, fsync: bool) -> None:
        """Put `line` after the last whole one, over any torn bytes. On failure the chain is as it was."""
        end = self.end + len(line)
        try:
            written = 0
            while written < len(line):  # after a short write, the next one gives the reason
                written += os.pwrite(self.descriptor, line[written:], self.end + written)
            if end < self._size:
                os.ftruncate(self.descriptor, end)
            if fsync:
                self.sync()
        except OSError:
            with suppress(OSError):  # what cannot be taken back is recovered as a torn line
                os.ftruncate(self.descriptor, self._size)
            self._size = -1
            raise
        self.head = Head(self.head.seq + 1, record.leaf_hash(line))
        self._line = line
        self.torn = b""
        self._size = self.end = end

    def sync(self) -> None:
        os.fsync(self.descriptor)

    def _open(self) -> None:
        self._file = self.path.open("r+b", buffering=0)
        self.descriptor = self._file.fileno()
        status = os.fstat(self.descriptor)
        self._identity = (status.st_dev, status.st_ino)

    def _read_head(self, size: int) -> None:
        if os.pread(self.descriptor, len(self._line), self.end - len(self._line)) != self._line:
            raise self._lost_error("truncated or replaced")
        try:
            tail = segments.read_tail(self.descriptor, size)
            head = self._head_at(tail.line) if tail.line else self._head_before()
        except (ValueError, RecursionError) as error:
            raise Stranded(
                f"the log cannot be continued at {self.path}: {error} "
                "(`gatewright audit verify` finds the damage)"
            ) from error
        self.head = head
        self._size = size
        self._line, self.end, self.torn = tail

    def _head_at(self, line: bytes) -> Head:
        envelope = record.read_envelope(line)
        if envelope.v != record.VERSION:
            raise LogError(f"{self.path} ends in a receipt of format {envelope.v}. Upgrade Gatewright.")
        self.signer = rotation.signer_after(envelope, line)
        return Head(envelope.seq, record.leaf_hash(line))

    def _head_before(self) -> Head:
        """The head for a segment that has no line yet."""
        head = record.EMPTY
        self.signer = ""
        earlier = [path for path in segments.listing(self.path.parent) if path < self.path]
        if earlier:
            with earlier[-1].open("rb") as file:
                head = self._head_at(segments.read_tail(file.fileno(), file.seek(0, os.SEEK_END)).line)
        if head.seq + 1 != segments.first_seq(self.path):
            raise ValueError(f"the receipts before it end at seq {head.seq}")
        return head

    def _lost_error(self, how: str) -> Displaced:
        return Displaced(
            f"{self.path} was {how} while in use, after seq {self.head.seq}. "
            "Put it back, or run `gatewright audit recover` to go on without the lost receipts."
        )
