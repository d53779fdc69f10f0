"""Carry staged changes into the real folder, without ever following a link."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gatewright.sandbox.job import SandboxError
from gatewright.sandbox.paths import within
from gatewright.sandbox.staging.overlay import Change, Entry, Overlay, entry, open_file

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def refused_changes(overlay: Overlay, changes: Sequence[Change], since: int) -> dict[Path, str]:
    """The changes that must not be made, and why. `since` is when the stage began, in nanoseconds."""
    guarded = overlay.guarded()
    refused = {}
    above = {parent for path in guarded for parent in path.parents}
    moved = overlay.moved_in({folder for change in changes for folder in _real_folders(change)}, since)
    for change in changes:
        place = overlay.folder / change.path
        old = change.old
        new = change.new
        if within(place, guarded) or (place in above and _form(new) != "folder"):
            refused[change.path] = "a sandbox may not change it"
        elif _form(new) == "special":
            refused[change.path] = "it is a device, a pipe or a socket"
        # A folder's time moves with its contents, which speak for themselves when it is deleted.
        elif old and old.touched >= since and (old.form != "folder" or _form(new) == "folder"):
            refused[change.path] = "it has changed since the sandbox started"
        elif not moved.isdisjoint(_real_folders(change)):
            refused[change.path] = "its folder was put there after the sandbox started"
    return refused


def _real_folders(change: Change) -> list[Path]:
    """The folders that hold what a change would replace or delete, and that itself if it is one."""
    if change.old is None:
        return []
    if change.old.form == "folder":
        return [change.path, *change.path.parents]
    return list(change.path.parents)


def without_refused(changes: Sequence[Change], refused: set[Path]) -> list[Change]:
    """Leave out these, what lies beneath them, and the removal of the folders that hold them."""
    holders = {parent for path in refused for parent in path.parents}
    return [
        change
        for change in changes
        if refused.isdisjoint([change.path, *change.path.parents])
        and (change.path not in holders or _form(change.new) == "folder")
    ]


def commit_changes(overlay: Overlay, changes: Sequence[Change]) -> None:
    """Applies the changes to the real folder.

    Each file is replaced whole. After a fault, what is left can be committed again.
    """
    for change in reversed(changes):
        if change.old and _form(change.old) != _form(change.new):
            with _parent(overlay.folder, change.path) as parent:
                _require_unchanged(change, parent)
                (os.rmdir if change.old.form == "folder" else os.unlink)(change.path.name, dir_fd=parent)
    for change in changes:
        if change.new:
            with _parent(overlay.folder, change.path) as parent:
                _create(overlay, change, change.new, parent)
    for change in reversed(changes):  # last, since a read-only folder could not have been filled
        if change.new and change.new.form == "folder":
            with _parent(overlay.folder, change.path / "_") as folder:
                os.fchmod(folder, change.new.mode)


def _create(overlay: Overlay, change: Change, new: Entry, parent: int) -> None:
    name = change.path.name
    draft = f".gatewright-{secrets.token_hex(8)}"
    if new.form == "folder":
        if _form(change.old) != "folder":
            os.mkdir(name, new.mode | 0o700, dir_fd=parent)
        return
    try:
        if new.target is None:
            _copy(overlay.upper / change.path, draft, new.mode, parent)
        else:
            os.symlink(new.target, draft, dir_fd=parent)
        _require_unchanged(change, parent)
        os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=parent)


def _copy(source: Path, name: str, mode: int, parent: int) -> None:
    created = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=parent)
    with open(created, "wb") as copy, open_file(source) as staged:
        shutil.copyfileobj(staged, copy)
        copy.flush()
        os.fchmod(created, mode)
        os.fsync(created)  # the staged one is about to be deleted


def _require_unchanged(change: Change, parent: int) -> None:
    now = entry(change.path.name, parent)
    old = change.old
    if now is None or now == old or _form(now) == _form(old) == "folder":
        return
    # Removing another name of the same file moves its time, and that may have been this commit's doing.
    if old and (now.form, now.size, now.written) == (old.form, old.size, old.written):
        return
    raise SandboxError(f"{change.path} changed during the commit")


@contextmanager
def _parent(root: Path, path: Path) -> Iterator[int]:
    folder = os.open(root, _FOLDER)
    try:
        for name in path.parts[:-1]:
            folder, above = os.open(name, _FOLDER, dir_fd=folder), folder
            os.close(above)
        yield folder
    finally:
        os.close(folder)


def _form(found: Entry | None) -> str | None:
    return found.form if found else None
