"""Checks the state: that it is sound, that a call could write to it, and that no halt refuses every call."""

import os
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from gatewright.audit import IF_DISK_FULL
from gatewright.errors import UsageError
from gatewright.gateway.install.doctor.note import Note, fault, halts, ok
from gatewright.gateway.storage.state.postgres.address import VARIABLE, configured_url
from gatewright.gateway.storage.state.schema import STEPS
from gatewright.gateway.storage.state.sqlite import LOCK_WAIT_SECONDS
from gatewright.gateway.system.settings import home_path


def state() -> Iterator[Note]:
    try:
        url = configured_url()
        if url is None:
            yield from _embedded(home_path() / "state.db")
        else:
            from gatewright.gateway.install.doctor.database import examine

            yield from examine(url)
    except UsageError as error:
        yield fault(str(error), f"Correct or unset {VARIABLE}.")


def _embedded(path: Path) -> Iterator[Note]:
    if not os.path.lexists(path):
        yield ok("it will be made on first use")
        return
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        if file.exists() and not os.access(file, os.R_OK | os.W_OK):
            fix = f"chmod u+rw {shlex.quote(str(file))}"
            yield fault(f"{file} cannot be written, so calls are refused", fix)
            return
    try:
        yield from _examine(path)
    except sqlite3.Error as error:
        yield _unusable(path, error)


def _examine(path: Path) -> Iterator[Note]:
    # Even a reader makes files beside a database in WAL mode, unless a gateway has it open and made them.
    is_open = all(os.path.exists(f"{path}-{suffix}") for suffix in ("wal", "shm"))
    with closing(_connect(path, "mode=ro" if is_open else "immutable=1")) as reader:
        [version] = reader.execute("PRAGMA user_version").fetchone()
        [soundness] = reader.execute("PRAGMA quick_check(1)").fetchone()
        if soundness != "ok":
            yield _damaged(path, soundness)
            return
        if version > len(STEPS):
            yield fault(f"a newer Gatewright wrote {path}", "Upgrade this one.")
            return
        if is_open:
            with closing(_connect(path, "mode=rw")) as writer:
                writer.execute("BEGIN IMMEDIATE")
        yield ok(f"{path} is sound")
        if version:
            yield from halts([session for (session,) in reader.execute("SELECT session FROM halts")])


def _connect(path: Path, how: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{how}"
    return sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)


def _unusable(path: Path, error: sqlite3.Error) -> Note:
    """Only SQLite's own word for it makes a file damaged: the fix for that loses what the file holds."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return _damaged(path, str(error))
    if code == sqlite3.SQLITE_BUSY:
        fix = "Resume or end it; `lsof` on that file lists the candidates."
        return fault(f"another process keeps {path} locked, so calls are refused", fix)
    fix = f"Keep the file, and check that you may write there. {IF_DISK_FULL}"
    return fault(f"{path} cannot be used: {error}", fix)


def _damaged(path: Path, how: str) -> Note:
    return fault(
        f"{path} is damaged: {how}", f"Delete {path}*. That forgets sessions, approvals, limits and pins."
    )
