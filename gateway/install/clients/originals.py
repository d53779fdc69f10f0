"""Keeps a private copy of each file as it was before `install`, in `installs/`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from gatewright.gateway.install.clients import files
from gatewright.gateway.install.clients.discovery import Use
from gatewright.gateway.install.clients.document import read_bytes
from gatewright.gateway.install.clients.errors import FileError
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.system import settings


class Original(msgspec.Struct, frozen=True):
    v: Literal[1]
    path: str
    uses: tuple[Use, ...]
    content: bytes | None  # None: `install` made the file
    installed: str  # the SHA-256 of what it wrote
    made_folder: bool = False
    made_above: int = 0  # how many folders it made around that one

    def is_unedited(self, content: bytes | None) -> bool:
        return content is not None and digest(content) == self.installed


class _Versioned(msgspec.Struct):
    v: int


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def load(path: Path) -> Original | None:
    """Loads the saved original of a file. Raises `FileError` if a later release saved it."""
    record = _record_of(path)
    with suppress(ValueError):
        if msgspec.json.decode(_content(record), type=_Versioned).v > 1:
            raise FileError(f"a newer Gatewright installed it, and kept {record}. Upgrade this one")
    return _read(record)


def saved_at(path: Path) -> float | None:
    """When `install` last edited a file."""
    with suppress(OSError):
        return _record_of(path).stat().st_mtime
    return None


def uses() -> Iterator[tuple[Path, Use]]:
    """Each file that is on record, and what it was edited for."""
    for original in filter(None, map(_read, sorted(_folder().glob("*.json")))):
        yield from ((Path(original.path), use) for use in original.uses if use.client in CLIENTS)


def save(path: Path, original: Original | None) -> None:
    record = _record_of(path)
    if original is not None:
        settings.make_home()
    elif not os.path.lexists(record):
        return
    try:
        files.replace(record, read_bytes(record), msgspec.json.encode(original) + b"\n" if original else None)
    except (FileError, UnicodeEncodeError) as error:
        raise FileError(f"its copy in {_folder()} {error}") from None


def kept_note(path: Path) -> Path:
    """An empty file. It says that `uninstall` has been through `path`, and what it left is a person's."""
    return _record_of(path).with_suffix(".kept")


def _read(record: Path) -> Original | None:
    """One that is damaged is as good as lost, and `uninstall` manages without."""
    with suppress(ValueError):
        return msgspec.json.decode(_content(record), type=Original)
    return None


def _content(record: Path) -> bytes:
    with suppress(FileError):
        return read_bytes(record) or b""
    return b""


def _record_of(path: Path) -> Path:
    return _folder() / f"{digest(os.fsencode(os.path.realpath(path)))[:32]}.json"


def _folder() -> Path:
    return settings.home_path() / "installs"
