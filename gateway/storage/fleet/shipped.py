"""How far a home's chain is known to be in the database. Shippers ask the database itself."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from gatewright.audit import Bookmark


class _Saved(msgspec.Struct):
    v: Literal[1]
    through: Bookmark


def path_in(home: Path) -> Path:
    return home / "fleet" / "shipped.json"


def read(home: Path) -> Bookmark:
    try:
        return msgspec.json.decode(path_in(home).read_bytes(), type=_Saved).through
    except (OSError, ValueError):
        return Bookmark()


def write(home: Path, through: Bookmark) -> None:
    """Records how far the chain has been shipped.

    Not flushed, and shippers may race: either way it falls short, which is safe.
    """
    path = path_in(home)
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.encode(_Saved(1, through)))
        draft.replace(path)
    except OSError:  # a disk that is full or read-only can still be shipped
        with suppress(OSError):
            draft.unlink()
