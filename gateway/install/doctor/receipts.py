"""Checks the log and its keys: that a call could get a receipt now, and that those so far verify."""

import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from gatewright.audit import (
    Log,
    LogError,
    Lost,
    NoLog,
    SigningKey,
    Stranded,
    has_log,
    has_secret,
    public_keys,
    verify,
)
from gatewright.gateway.install.doctor.note import Note, fault, info, ok
from gatewright.gateway.system.settings import home_path

_RECOVER = "Restore it from a backup, or run `gatewright audit recover`, which keeps what is left."


def keys() -> Iterator[Note]:
    signing, digest = secrets = [home_path() / "keys" / name for name in ("signing.key", "digest.key")]
    faults = [note for note in map(_key_fault, secrets) if note]
    if faults:
        yield from faults
    elif not (signing.exists() and digest.exists()):
        yield ok("they will be made on first use")
    else:
        key = SigningKey(signing.read_bytes()).id
        published = [each.stem for each in public_keys(home_path())]
        if has_log(home_path()) and published and key not in published:
            yield fault(f"{signing} is not this log's key", _RECOVER)
        else:
            yield ok(f"key {key} signs")


def log() -> Iterator[Note]:
    yield from _writing()
    try:
        verified = verify(home_path())
    except NoLog:
        yield ok("no receipts yet")
    except Lost as error:
        yield fault(error.why, _RECOVER)
    except LogError as error:
        yield fault(str(error), _RECOVER)
    else:
        yield ok(f"every receipt verifies ({verified.receipts:,})")
        for loss in verified.losses:
            yield info(f"{loss.why}. {loss.acknowledged_by} signed for that at {loss.acknowledged_at}")


def _writing() -> Iterator[Note]:
    """Goes through all that a call does for its receipt, up to the write itself."""
    if not has_log(home_path()) or any(note.status == "fault" for note in keys()):
        return
    try:
        with closing(Log(home_path())) as writer:
            writer.check()
    except Stranded as error:
        yield fault(f"every call is refused: {error.why}", _RECOVER)
    except LogError as error:
        cause, _, fix = str(error).partition(". ")
        yield fault(f"every call is refused: {cause}", fix or "Correct that, and run this again.")


def _key_fault(path: Path) -> Note | None:
    if not path.exists():
        return fault(f"{path} is missing", _RECOVER) if has_log(home_path()) else None
    if not has_secret(path):
        return fault(f"{path} is damaged", _RECOVER)
    if path.stat().st_mode & 0o077:
        return fault(f"{path} is open to other users", f"chmod 600 {shlex.quote(str(path))}")
    return None
