"""Writes that were kept back: an overlay's upper folder, read as a list of changes."""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatewright.sandbox.job import SandboxError

Form = Literal["file", "folder", "link", "special"]

MAX_DEPTH = 128
_FORMS: dict[int, Form] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


class Entry(Struct, frozen=True):
    form: Form
    mode: int  # without the setuid, setgid and sticky bits
    size: int
    written: int  # mtime in nanoseconds
    touched: int  # ctime in nanoseconds, which no program can set back
    target: str | None  # of a link


class Change(Struct, frozen=True):
    path: Path  # from the staged folder
    old: Entry | None
    new: Entry | None

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "deleted" if self.new is None else "changed"


class Overlay(Struct, frozen=True):
    folder: Path  # the real one
    keep: Path  # holds the changes

    @property
    def upper(self) -> Path:
        return self.keep / "upper"

    def prepare(self, guarded: Iterable[Path] = ()) -> tuple[Path, Path]:
        """The upper and work folders to mount. `guarded` are paths that no commit may touch."""
        if not self.upper.exists():
            self.keep.mkdir(parents=True, exist_ok=True)
            (self.keep / "inodes").write_text(json.dumps(_folder_inodes(self.folder)))
            self.upper.mkdir()
            self.upper.chmod(stat.S_IMODE(self.folder.stat().st_mode))  # it is the overlay's root
        work = self.keep / "work"
        work.mkdir(exist_ok=True)
        (self.keep / "guarded").write_bytes(b"\0".join(sorted(map(os.fsencode, {*guarded, *self.guarded()}))))
        return self.upper, work

    def guarded(self) -> list[Path]:
        record = self.keep / "guarded"
        return (
            [Path(os.fsdecode(p)) for p in record.read_bytes().split(b"\0") if p] if record.exists() else []
        )

    def moved_in(self, folders: Iterable[Path], since: int) -> set[Path]:
        """Those of the real `folders` that were not in their place when the stage began.

        Moving a folder changes no time of what it holds, so only the folder itself can tell.
        """
        record = self.keep / "inodes"
        inodes = json.loads(record.read_bytes()) if record.exists() else None
        moved = set()
        for folder in folders:
            found = os.lstat(self.folder / folder)
            if inodes is None:  # a stage of release 0.1. A move changes one time, and a new file both.
                is_another = found.st_ctime_ns != found.st_mtime_ns
            else:
                is_another = inodes.get(str(folder)) != found.st_ino
            touched = found.st_ctime_ns
            if inodes is not None and folder == Path():  # the top may have come with a folder above it
                touched = max(os.lstat(each).st_ctime_ns for each in (self.folder, *self.folder.parents))
            if is_another and touched >= since:
                moved.add(folder)
        return moved

    def changes(self) -> list[Change]:
        """Lists the staged changes.

        A folder comes before what is in it. What only was copied up, or is already so, is left out.
        """
        return list(self._inside(Path(), was_folder=True, replaced=False)) if self.upper.exists() else []

    def _inside(self, folder: Path, was_folder: bool, replaced: bool) -> Iterator[Change]:
        if len(folder.parts) > MAX_DEPTH:
            raise SandboxError(f"the staged folders are nested more than {MAX_DEPTH} deep")
        staged = set(os.listdir(self.upper / folder))
        gone = set(os.listdir(self.folder / folder)) - staged if replaced and was_folder else set()
        for name in sorted(staged | gone):
            path = folder / name
            # Beneath what used to be a link, the old tree has nothing: looking would follow the link.
            old = entry(self.folder / path) if was_folder else None
            new = entry(self.upper / path)
            if self._differs(change := Change(path, old, new)):
                yield change
            if new and new.form == "folder":
                opaque = replaced or _is_opaque(self.upper / path)
                yield from self._inside(path, old is not None and old.form == "folder", opaque)
            elif old and old.form == "folder":
                yield from self._deleted_inside(path)

    def _deleted_inside(self, folder: Path) -> Iterator[Change]:
        for name in sorted(os.listdir(self.folder / folder)):
            old = entry(self.folder / folder / name)
            if old:
                yield Change(folder / name, old, None)
                if old.form == "folder":
                    yield from self._deleted_inside(folder / name)

    def _differs(self, change: Change) -> bool:
        old = change.old
        new = change.new
        if old is None or new is None:
            return old is not new
        if (old.form, old.mode, old.target) != (new.form, new.mode, new.target):
            return True
        return new.form == "file" and (old.size != new.size or not self._same_bytes(change.path))

    def _same_bytes(self, path: Path) -> bool:
        with open_file(self.folder / path) as old, open_file(self.upper / path) as new:
            while (block := old.read(1 << 20)) == new.read(1 << 20):
                if not block:
                    return True
        return False


def entry(path: Path | str, folder: int | None = None) -> Entry | None:
    """Describes what is at a path.

    None for nothing, and for a whiteout, which is how an overlay records a deletion.
    """
    try:
        found = os.lstat(path, dir_fd=folder)
    except FileNotFoundError:
        return None
    if stat.S_ISCHR(found.st_mode) and found.st_rdev == 0:
        return None
    form = _FORMS.get(stat.S_IFMT(found.st_mode), "special")
    target = os.readlink(path, dir_fd=folder) if form == "link" else None
    return Entry(form, found.st_mode & 0o777, found.st_size, found.st_mtime_ns, found.st_ctime_ns, target)


def open_file(path: Path) -> BufferedReader:
    """Opens a file without following a link or blocking: a running sandbox could swap in a link or a pipe."""
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def make_readable(top: Path) -> None:
    """Give the owner back the right to look, which a program can take away. Only once it has ended."""
    _grant(top, to_folders=0o500, to_files=0o400)


def remove_tree(top: Path) -> None:
    """Deletes a folder and all beneath it.

    The kernel and the program both leave folders that their owner may not enter.
    """
    _grant(top, to_folders=0o700, to_files=0)
    shutil.rmtree(top)


def _folder_inodes(top: Path) -> dict[str, int]:
    inodes = {}
    for folder, _, _ in os.walk(top):
        with suppress(FileNotFoundError):
            inodes[os.path.relpath(folder, top)] = os.lstat(folder).st_ino
    return inodes


def _grant(top: Path, to_folders: int, to_files: int) -> None:
    ahead = [top] if top.exists() else []
    while ahead:
        mode = (path := ahead.pop()).lstat().st_mode
        wanted = {stat.S_IFDIR: to_folders, stat.S_IFREG: to_files}.get(stat.S_IFMT(mode), 0)
        if mode & wanted != wanted:
            path.chmod(stat.S_IMODE(mode) | wanted)
        if stat.S_ISDIR(mode):
            ahead += path.iterdir()


def _is_opaque(folder: Path) -> bool:
    """Whether a folder was deleted and made again, so that nothing of the old one shows through."""
    for name in ("user.overlay.opaque", "trusted.overlay.opaque"):
        with suppress(OSError, AttributeError):  # only Linux has the call, or overlays
            return os.getxattr(folder, name, follow_symlinks=False) == b"y"
    return False
