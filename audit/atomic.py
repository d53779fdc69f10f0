"""Files that appear whole or not at all, and survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def create_once(path: Path, content: bytes) -> bytes:
    """Make `path`, with mode 0600, unless it exists. Returns what it holds: the first writer wins."""
    if not path.exists():
        with _draft(path, content) as draft, suppress(FileExistsError):
            os.link(draft, path)  # unlike a rename, this never replaces
        sync_folder(path.parent)
    return path.read_bytes()


def publish(path: Path, content: bytes) -> None:
    """As `replace`, for writers that may race: the last one wins."""
    with _draft(path, content) as draft:
        draft.replace(path)
    sync_folder(path.parent)


def replace_file(path: Path, content: bytes) -> None:
    """Put `content` at `path`, with mode 0600. The caller keeps other writers of `path` out."""
    draft = path.with_name(f".{path.name}.new")
    _write(draft, content, os.O_TRUNC)
    draft.replace(path)
    sync_folder(path.parent)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.urandom(8).hex()}")
    try:
        _write(draft, content, os.O_EXCL)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, content: bytes, flag: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | flag, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
