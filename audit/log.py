"""The log writer: signs each receipt and appends it to the newest segment."""

import hmac
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from gatewright.audit import atomic, latest, lock, loss, record, segments
from gatewright.audit.cursor import Cursor
from gatewright.audit.digester import Digester
from gatewright.audit.errors import Displaced, LogError, NoLog, Stranded, unusable_log
from gatewright.audit.keys import rotation
from gatewright.audit.keys.store import adopt_signing_key, load_secrets, prepare_successor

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
        self._head_path = latest.path_in(self._home)
        self._fsync = fsync
        self._segment_bytes = segment_bytes
        self._thread_lock = threading.Lock()  # the file lock does not keep out our own threads
        self._opened = False
        self._closed = False
        with suppress(OSError):
            self._open()

    def append(self, kind: str, fields: Mapping[str, object]) -> int:
        """Write one signed receipt and return its `seq`. Raises LogError if it was not written."""
        if kind == rotation.KIND:
            raise LogError(f"only `gatewright audit rotate` writes a {kind} receipt. Use another kind.")
        return self._write_at_head(self._write, kind, fields)

    def check(self) -> None:
        """Checks that a receipt could be written now, or raises LogError. The log is left as it is."""
        self._write_at_head(self._probe_disk)

    def repair(self) -> None:
        """Records a loss or a torn line now, as the next receipt would."""
        self._write_at_head(self._repair)

    def end_segment(self) -> None:
        """Begins a new segment, so that the one in use can be pruned."""
        self._write_at_head(self._end_segment)

    def rotate(self) -> tuple[int, str, str]:
        """Hand the log to a new key. Returns the receipt's `seq`, and the ids of the old key and the new."""
        seq = self._write_at_head(self._write_rotation)
        old, new = self._handover
        self.repair()  # whoever comes to the head first puts the new key in place
        return seq, old, new

    def digest(self, data: bytes) -> str:
        """Returns a keyed digest: it shows that two values were equal, and lets nobody guess them."""
        digester = self.digester()
        digester.update(data)
        return digester.digest()

    def digester(self) -> Digester:
        """The incremental form of `digest`, for streamed data. Raises LogError if there is no key."""
        if not self._opened:
            self._open_late()
        return Digester(self._hmac)

    def close(self) -> None:
        with self._thread_lock:
            self._closed = True
            if self._opened:
                self._cursor.close()

    def _open(self) -> None:
        # Segments are looked for before keys and made after them, so that a process that starts
        # beside us never sees a log without its keys.
        is_new = not segments.listing(self._folder)
        self._key, digest_key = load_secrets(self._home, create=is_new)
        self._hmac = hmac.new(digest_key, digestmod="sha256")
        if is_new:
            atomic.make_folder(self._folder)
            self._start_segment(1)
        self._cursor = self._open_newest()
        self._opened = True

    def _open_late(self) -> None:
        with self._thread_lock:
            self._require_not_closed()
            try:
                if not self._opened:
                    self._open()
            except OSError as error:
                raise unusable_log(error, self._home) from error

    def _require_not_closed(self) -> None:
        if self._closed:
            raise LogError("the receipt log is closed. Open a new Log to write to it.")

    def _write_at_head(self, write: Callable[..., int | None], *arguments: Any) -> int:
        """Call `write` with the newest segment locked and its key in hand, until it returns a seq."""
        if not self._opened:
            self._open_late()
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self._thread_lock:
            self._require_not_closed()
            try:
                while True:
                    try:
                        seq = self._try_write(write, arguments, deadline)
                    except Displaced:
                        if not self._rejoin():
                            raise
                        seq = None
                    if seq is not None:
                        return seq
                    if time.monotonic() >= deadline:
                        raise self._lock_timeout_error()
            except OSError as error:
                raise unusable_log(error, self._cursor.path) from error

    def _try_write(
        self, write: Callable[..., int | None], arguments: tuple[Any, ...], deadline: float
    ) -> int | None:
        """Write to the segment in hand, or else move to the right one and return None."""
        cursor = self._cursor
        if not lock.acquire(cursor.descriptor, deadline):
            raise self._lock_timeout_error()
        try:
            same_file = cursor.refresh()
            if same_file and not cursor.is_superseded():
                if cursor.signer != self._key.id:
                    self._change_key()
                seq = write(*arguments)
                if seq is not None:
                    return seq
        finally:
            lock.release(cursor.descriptor)

        if same_file or cursor.is_pruned():
            self._cursor = self._open_newest()
            cursor.close()
        else:
            cursor.reopen()
        return None

    def _rejoin(self) -> bool:
        """Moves to the log that is there now, if another writer has gone on in it.

        Until one has, the receipts may only be on their way back, and writing would fork the log.
        """
        kept = latest.read(self._head_path)
        if kept is None or not latest.is_in_log(self._home, kept):
            return False
        displaced = self._cursor
        self._open()
        displaced.close()
        return True

    def _repair(self) -> int:
        """Signs for whatever has happened to the log since this writer last saw it. Returns the last seq."""
        cursor = self._cursor
        kept = latest.read(self._head_path)
        if kept == cursor.head and not cursor.torn:
            return cursor.head.seq
        lost = self._find_loss(kept)
        if cursor.torn:
            self._recover_torn_line()
        if lost:
            cursor.write(record.seal(loss.KIND, lost, cursor.head, self._key), fsync=True)
        self._keep_head()
        return cursor.head.seq

    def _find_loss(self, kept: record.Head | None) -> dict[str, object] | None:
        head = self._cursor.head
        if kept is None:
            return None if head.seq else loss.before_new_log(self._home)
        if kept == head or (kept.seq < head.seq and latest.is_in_log(self._home, kept)):
            return None
        return loss.fields(kept, head.seq)

    def _keep_head(self) -> None:
        head = self._cursor.head
        if head.seq:
            with suppress(OSError):  # the receipt stands, and a head that lags raises no alarm
                latest.write(self._head_path, head)

    def _end_segment(self) -> int:
        seq = self._repair()
        if self._cursor.end:
            self._start_segment(seq + 1)
        return seq

    def _write(self, kind: str, fields: Mapping[str, object]) -> int | None:
        """Appends a receipt and returns its seq. If the segment is full, starts the next and returns None."""
        self._repair()
        cursor = self._cursor
        line = record.seal(kind, fields, cursor.head, self._key)
        if cursor.end == 0 or cursor.end + len(line) <= self._segment_bytes:
            cursor.write(line, fsync=self._fsync)
            self._keep_head()
            return cursor.head.seq
        self._start_segment(cursor.head.seq + 1)
        return None

    def _probe_disk(self) -> int:
        """Checks that the disk would take a write, using a temporary file."""
        import tempfile  # slow to import, and only a server asks

        latest.read(self._head_path)  # as each append does
        with tempfile.TemporaryFile(dir=self._folder, buffering=0) as trial:
            trial.seek(self._cursor.end + 4096)  # so that a limit on a file's size shows, like a full disk
            trial.write(b"\n")
        return self._cursor.head.seq

    def _write_rotation(self) -> int:
        """Writes the rotation receipt, and returns its seq.

        The receipt is the one step that counts: before it the old key goes on, and after it the new.
        """
        self._repair()
        cursor = self._cursor
        successor = prepare_successor(self._home)
        seq = cursor.head.seq + 1
        line = rotation.seal(cursor.head, self._key, successor)
        if cursor.end == 0:
            cursor.write(line, fsync=True)
            cursor.signer = successor.id
        else:
            cursor.sync()
            atomic.create_once(self._folder / segments.name_for(seq), line)
        self._handover = (self._key.id, successor.id)
        return seq

    def _change_key(self) -> None:
        """Switches to the key that the log's last receipt calls for, after a rotation."""
        cursor = self._cursor
        if not cursor.signer:
            cursor.signer = self._key.id
            return
        # No power cut may take back a rotation once the old secret is gone.
        cursor.sync()
        atomic.sync_folder(self._folder)
        key = adopt_signing_key(self._home, cursor.signer)
        if key is None:
            raise Stranded(
                f"{cursor.path} is signed by another key ({cursor.signer}) than the one in keys/signing.key, "
                "as when a log is restored from before a rotation"
            )
        self._key = key

    def _recover_torn_line(self) -> None:
        """Copy a torn last line aside, and write a receipt that says so in its place.

        Overwriting, where truncating first would do, means that no crash can leave a tear unrecorded.
        """
        cursor = self._cursor
        aside = self._folder / f"{cursor.head.seq + 1:016}.torn"
        torn = atomic.create_once(aside, cursor.torn)
        fields = {"file": aside.name, "bytes": len(torn), "sha256": sha256(torn).hexdigest()}
        cursor.write(record.seal("recovery", fields, cursor.head, self._key), fsync=self._fsync)

    def _open_newest(self) -> Cursor:
        paths = segments.listing(self._folder)
        if not paths:
            raise NoLog(self._folder)
        try:
            return Cursor(paths[-1])
        except FileNotFoundError:  # superseded and pruned since it was listed
            return Cursor((segments.listing(self._folder) or paths)[-1])

    def _start_segment(self, first_seq: int) -> None:
        (self._folder / segments.name_for(first_seq)).touch(mode=0o600)
        atomic.sync_folder(self._folder)

    def _lock_timeout_error(self) -> LogError:
        holder = lock.holder(self._cursor.descriptor)
        if holder:
            state = "is stopped" if holder.is_stopped else "does not let go"
            return LogError(
                f"process {holder.pid} ({holder.name}) has {self._cursor.path} locked, and {state}. "
                f"Resume it with `kill -CONT {holder.pid}`, or end it."
            )
        return LogError(
            f"another process has kept {self._cursor.path} locked for {LOCK_WAIT_SECONDS:g} seconds. "
            "Resume or end the stopped gateway; `lsof` on that file lists the candidates."
        )
