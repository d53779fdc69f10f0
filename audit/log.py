"""Appending receipts."""

import hmac
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from audit import atomic, keys, lock, record, segments
from audit.cursor import Cursor
from audit.errors import LogError, NoLog, unusable

SEGMENT_BYTES = 64 * 1024 * 1024
LOCK_WAIT_SECONDS = 5.0


class Log:
    """The writer of the log in `home`. Threads may share one; each process makes its own.

    Writers lock the segment that they write to. A separate lock file could be deleted, and would
    then let two of them in at once.

    A disk that is full or read-only at the start is treated as one that becomes so later: each use
    fails with the reason, until it is put right.
    """

    def __init__(self, home: Path, *, fsync: bool = False, segment_bytes: int = SEGMENT_BYTES) -> None:
        if segment_bytes < 1:
            raise LogError(f"a segment cannot be {segment_bytes} bytes long. Give a positive size.")
        self._home = home.absolute()
        self._folder = segments.folder_in(self._home)
        self._fsync = fsync
        self._segment_bytes = segment_bytes
        self._turn = threading.Lock()  # the file lock does not keep out our own threads
        self._opened = self._closed = False
        with suppress(OSError):
            self._open()

    def append(self, kind: str, fields: Mapping[str, object]) -> int:
        """Write one signed receipt and return its `seq`. Raises LogError if it was not written."""
        if not self._opened:
            self._open_late()
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self._turn:
            self._require_not_closed()
            try:
                while (seq := self._try_append(kind, fields, deadline)) is None:
                    if time.monotonic() >= deadline:
                        raise self._busy()
            except OSError as error:
                raise unusable(error, self._cursor.path) from error
            return seq

    def digest(self, data: bytes) -> str:
        """A digest that shows whether two values were equal, but lets no one without the key guess them."""
        if not self._opened:
            self._open_late()
        state = self._hmac.copy()
        state.update(data)
        return state.hexdigest()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            if self._opened:
                self._cursor.close()

    def _open(self) -> None:
        # Segments are looked for before keys and made after them, so that a process that starts
        # beside us never sees a log without its keys.
        is_new = not segments.listing(self._folder)
        self._key, digest_key = keys.load_secrets(self._home, create=is_new)
        self._hmac = hmac.new(digest_key, digestmod="sha256")
        if is_new:
            atomic.make_folder(self._folder)
            self._start_segment(1)
        self._cursor = self._open_newest()
        self._opened = True

    def _open_late(self) -> None:
        with self._turn:
            self._require_not_closed()
            try:
                if not self._opened:
                    self._open()
            except OSError as error:
                raise unusable(error, self._home) from error

    def _require_not_closed(self) -> None:
        if self._closed:
            raise LogError("the receipt log is closed. Open a new Log to write to it.")

    def _try_append(self, kind: str, fields: Mapping[str, object], deadline: float) -> int | None:
        """Write to the segment in hand, or else move to the right one and return None."""
        cursor = self._cursor
        if not lock.acquire(cursor.descriptor, deadline):
            raise self._busy()
        try:
            same_file = cursor.refresh()
            if same_file and not cursor.is_superseded():
                if cursor.torn:
                    self._recover()
                line = record.seal(kind, fields, cursor.head, self._key)
                if cursor.end == 0 or cursor.end + len(line) <= self._segment_bytes:
                    cursor.write(line, fsync=self._fsync)
                    return cursor.head.seq
                self._start_segment(cursor.head.seq + 1)
        finally:
            lock.release(cursor.descriptor)

        if same_file:
            self._cursor = self._open_newest()
            cursor.close()
        else:
            cursor.reopen()
        return None

    def _recover(self) -> None:
        """Copy a torn last line aside, and write a receipt that says so in its place.

        Overwriting, where truncating first would do, means that no crash can leave a tear unrecorded.
        """
        cursor = self._cursor
        aside = self._folder / f"{cursor.head.seq + 1:016}.torn"
        torn = atomic.create_once(aside, cursor.torn)
        fields = {"file": aside.name, "bytes": len(torn), "sha256": sha256(torn).hexdigest()}
        cursor.write(record.seal("recovery", fields, cursor.head, self._key), fsync=self._fsync)

    def _open_newest(self) -> Cursor:
        if not (paths := segments.listing(self._folder)):
            raise NoLog(self._folder)
        return Cursor(paths[-1], self._key.id)

    def _start_segment(self, first_seq: int) -> None:
        (self._folder / segments.name_for(first_seq)).touch(mode=0o600)
        atomic.sync_folder(self._folder)

    def _busy(self) -> LogError:
        return LogError(
            f"another process has kept {self._cursor.path} locked for {LOCK_WAIT_SECONDS:g} seconds. "
            "Resume or end the stopped gateway; `lsof` on that file lists the candidates."
        )
