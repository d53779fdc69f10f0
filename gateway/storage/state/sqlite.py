"""One SQLite file that many processes open, migrate and write at once."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import msgspec

from gatewright.audit import IF_DISK_FULL
from gatewright.gateway.storage.state.schema import STEPS
from gatewright.gateway.storage.state.view import StateError

LOCK_WAIT_SECONDS = 5.0
BRIEF_WAIT_SECONDS = 0.05
"""Once a wait has run out, and until a write succeeds. Each wait holds up all of a gateway's calls."""

_FAULTS = (sqlite3.Error, OSError, msgspec.DecodeError)
_DAMAGED = (
    "Put back a copy, or delete state.db* there, which forgets all halts, labels, limits, approvals, pins "
    "and tokens."
)
_ROOM = f"Check that you may write there. {IF_DISK_FULL}"
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Resume or end the process that holds it; `lsof` on that file lists the candidates.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CANTOPEN: _ROOM,
    sqlite3.SQLITE_FULL: _ROOM,
    sqlite3.SQLITE_IOERR: _ROOM,
    sqlite3.SQLITE_READONLY: _ROOM,
}


class SqliteDatabase:
    """A `Database`. It is opened again after any fault, so that a repair needs no restart."""

    now = staticmethod(time.time)

    def __init__(self, path: Path, *, fsync: bool) -> None:
        self._path = path
        self._fsync = fsync
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._is_locked_out = False
        self._own_changes = self._others_changes = 0

    @property
    def last_version(self) -> tuple[int, int]:
        return self._others_changes, self._own_changes

    def version(self) -> tuple[int, int]:
        try:
            connection = self._connection or self._open()
            self._others_changes = connection.execute("PRAGMA data_version").fetchone()[0]
            return self._others_changes, self._own_changes
        except _FAULTS as error:
            raise self._fault(error) from error

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction(writes=False)

    def writing(self, *scopes: str) -> AbstractContextManager[sqlite3.Connection]:
        """Begins a write transaction. There is one writer at a time, whatever its scopes."""
        return self._transaction(writes=True)

    def sweep(self, table: str, where: str) -> str:
        return f"DELETE FROM {table} WHERE {where}"

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        self._own_changes += writes  # `data_version` counts only other connections' writes
        try:
            with self._connection or self._open() as connection:
                # A reader that turns writer cannot wait for the lock, so a writer takes it first.
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                if writes and self._is_locked_out:
                    self._is_locked_out = False
                    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000:.0f}")
                yield connection
        except _FAULTS as error:
            raise self._fault(error) from error

    def refresh(self) -> None:
        """Closes the connection if its file is gone.

        SQLite would go on using a file that was deleted or replaced, unseen by newer processes.
        """
        with suppress(OSError):
            if self._path.stat().st_ino == self._inode:
                return
        self.close()

    def close(self) -> None:
        connection = self._connection
        self._connection = None
        self._own_changes += 1
        if connection is not None:
            connection.close()

    def _open(self) -> sqlite3.Connection:
        with suppress(FileExistsError):  # SQLite gives its other files the mode of this one
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        self._inode = self._path.stat().st_ino
        wait = BRIEF_WAIT_SECONDS if self._is_locked_out else LOCK_WAIT_SECONDS
        connection = self._connection = sqlite3.connect(
            self._path, timeout=wait, isolation_level=None, check_same_thread=False
        )
        _use_wal(connection, wait)
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._fsync else 'NORMAL'}")
        connection.execute("PRAGMA foreign_keys = ON")
        if _schema_version(connection) != len(STEPS):
            _migrate(connection)
        return connection

    def _fault(self, error: Exception) -> StateError:
        self.close()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended part
        self._is_locked_out = code == sqlite3.SQLITE_BUSY
        if isinstance(error, OSError):
            cause = f"{error.strerror}. {_ROOM}"
        else:
            advice = _DAMAGED if isinstance(error, msgspec.DecodeError) else _ADVICE.get(code)
            cause = f"{error}. {advice}" if advice else str(error)
        return StateError(f"the state in {self._path} cannot be used: {cause}")


def _use_wal(connection: sqlite3.Connection, wait: float) -> None:
    """Turns on write-ahead logging, retrying while the file is busy.

    Of two processes that switch a new file at once, one is refused without the usual wait.
    """
    deadline = time.monotonic() + wait
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)


def _migrate(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        version = _schema_version(connection)  # another process may have got here first
        if version > len(STEPS):
            raise sqlite3.DatabaseError("a newer Gatewright wrote it. Upgrade this one.")
        for step in STEPS[version:]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(STEPS)}")


def _schema_version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version
