"""The index's SQLite file: its schema, opening it, and starting it afresh."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gatewright.audit import lock
from gatewright.audit.errors import LogError

VERSION = 5  # of the schema and of the terms; a file with another is rebuilt
STALLED_SECONDS = 10.0

_SCHEMA = f"""
BEGIN;
CREATE TABLE segments (name INTEGER PRIMARY KEY, bytes, lines, crc, stamp);
CREATE TABLE places (seq INTEGER PRIMARY KEY, segment, start, bytes, decision);
CREATE INDEX sequels ON places (decision) WHERE decision IS NOT NULL;
CREATE VIRTUAL TABLE terms USING fts5 (body, content='', columnsize=0, tokenize=ascii);
CREATE TABLE zones (zone INTEGER PRIMARY KEY, earliest, latest);
CREATE TABLE verdicts (width, start, verdict, count, PRIMARY KEY (width, start, verdict)) WITHOUT ROWID;
CREATE TABLE interruptions (width, start, rule, asked, denied, PRIMARY KEY (width, start, rule))
    WITHOUT ROWID;
CREATE TABLE sessions (name PRIMARY KEY, first, last, allowed, asked, denied) WITHOUT ROWID;
CREATE INDEX recent_sessions ON sessions (last);
CREATE TABLE names (member, name, PRIMARY KEY (member, name)) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Store:
    """The database in `folder`; or a temporary one, where that cannot be written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / "receipts.db"
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self.is_temporary = False

    @property
    def db(self) -> sqlite3.Connection:
        if self._connection is None:
            raise sqlite3.DatabaseError("the index is not open")
        return self._connection

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Be the only process that writes or replaces the file, and have its current version open."""
        descriptor = None if self.is_temporary else self._open_folder()
        try:
            if descriptor is not None:
                self._wait_for(descriptor)
            yield
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def open(self) -> None:
        if self._connection and (self.is_temporary or self._inode == _stat(self._path)[0]):
            return
        self.close()
        if not self.is_temporary:
            if not self._path.exists():
                self.discard()  # a journal may have outlived it
                self._path.touch(mode=0o600)
            self._inode = _stat(self._path)[0]
        name = "" if self.is_temporary else self._path
        self._connection = db = sqlite3.connect(name, check_same_thread=False)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(_SCHEMA)
        if db.execute("PRAGMA user_version").fetchone() != (VERSION,):
            raise sqlite3.DatabaseError("the index is of another version")

    def discard(self) -> None:
        """Processes that have the file open go on reading it, until their next turn."""
        self.close()
        if not self.is_temporary:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def is_writable(self) -> bool:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
        paths = [self._folder, self._path] if self.exists() else [self._folder]
        return self._folder.is_dir() and all(os.access(path, os.R_OK | os.W_OK) for path in paths)

    def _open_folder(self) -> int | None:
        if self.is_writable():
            return os.open(self._folder, os.O_RDONLY)
        self.close()
        self.is_temporary = True
        return None

    def _wait_for(self, descriptor: int) -> None:
        """Wait for as long as the process ahead gets on with its work."""
        journal = Path(f"{self._path}-wal")
        seen = _stat(journal)
        while not lock.acquire(descriptor, time.monotonic() + STALLED_SECONDS):
            before = seen
            seen = _stat(journal)
            if before == seen:
                raise LogError(f"a stopped process holds the index in {self._folder}. Resume or end it.")


def _stat(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except FileNotFoundError:
        return 0, 0
    return status.st_ino, status.st_mtime_ns
