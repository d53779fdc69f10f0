"""Lends a run the project's conversations, and brings back the new ones.

Only plain files come back. A link that the agent left would lead the client outside to any file.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

MAX_HEADER_BYTES = 1 << 20


class Shelf(msgspec.Struct, frozen=True):
    """A folder of history, and its stand-in in the run's home."""

    own: str
    lent: str
    names: str  # a regular expression for the paths beneath it that are history
    project: str | None = None  # where projects share the folder, a file's first line must name this one

    def files_in(self, top: str) -> Iterator[str]:
        if os.path.realpath(top) != top:
            return
        beneath = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
        for path in beneath:
            name = os.path.relpath(path, top)
            if re.fullmatch(self.names, name) and self.holds(path):
                yield name

    def holds(self, path: str) -> bool:
        try:
            if not stat.S_ISREG(os.lstat(path).st_mode):
                return False
            return self.project is None or _folder_of(path).is_relative_to(self.project)
        except (OSError, msgspec.DecodeError):
            return False


class _Session(msgspec.Struct):
    cwd: str


class _Header(msgspec.Struct):
    """The first line of one of Codex's conversations."""

    payload: _Session


def lend(shelf: Shelf) -> None:
    for name in shelf.files_in(shelf.own):
        _link(Path(shelf.own, name), Path(shelf.lent, name))


def bring_back(shelf: Shelf) -> None:
    """Call it only when nothing runs in the home. What the agent deleted there, the user still has."""
    for name in shelf.files_in(shelf.lent):
        lent = Path(shelf.lent, name)
        own = Path(shelf.own, name)
        if os.path.lexists(own) and not (shelf.holds(str(own)) and _is_newer(lent, own)):
            continue
        draft = own.with_name(f".{own.name}.{os.getpid()}")
        lent.chmod(0o600)
        _link(lent, draft)
        draft.replace(own)


def _is_newer(one: Path, other: Path) -> bool:
    return one.stat().st_mtime_ns > other.stat().st_mtime_ns


def _link(source: Path, target: Path) -> None:
    """A long history is hundreds of megabytes, so it is copied only from one disk to another."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):
        os.link(source, target, follow_symlinks=False)
        return
    shutil.copy2(source, target)


def _folder_of(path: str) -> Path:
    with open(path, "rb") as file:
        header = msgspec.json.decode(file.readline(MAX_HEADER_BYTES), type=_Header)
    return Path(os.path.normpath(header.payload.cwd))
