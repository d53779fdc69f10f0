"""Replaces a file whole or not at all, keeping its mode, its owner and the links to it."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

from gatewright.gateway.install.clients.document import read_bytes
from gatewright.gateway.install.clients.errors import FileError


class ConcurrentEdit(FileError):
    def __init__(self) -> None:
        super().__init__("another program changed it meanwhile. Run this again")


def check_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    if os.path.exists(real):
        status = real.stat()
        if not status.st_mode & stat.S_IWUSR or not os.access(real, os.W_OK):  # root may write anything
            raise FileError("it is read-only")
        if status.st_nlink > 1:
            raise FileError("it has other hard links, which would keep the old text")
    if not os.access(real.parents[len(missing_folders(real))], os.W_OK):
        raise FileError("its folder is read-only")


def missing_folders(path: Path) -> list[Path]:
    """Those that writing this file would make, the innermost first."""
    return [folder for folder in path.parents if not os.path.exists(folder)]


def replace(path: Path, expected: bytes | None, content: bytes | None, *, is_public: bool = False) -> None:
    """Replaces a file atomically, if it still holds `expected`. Otherwise raises `ConcurrentEdit`.

    None stands for no file. A new file is private, unless it `is_public`.
    """
    real = Path(os.path.realpath(path))
    try:
        if content is None:
            _expect(real, expected)
            real.unlink(missing_ok=True)
            return
        for folder in reversed(missing_folders(real)):
            folder.mkdir(mode=0o700, exist_ok=True)
            if is_public:
                folder.chmod(0o755)
        descriptor, draft = tempfile.mkstemp(prefix=".gatewright-", dir=real.parent)
        try:
            _fill(descriptor, content)
            if is_public:
                os.chmod(draft, 0o644)
            _inherit(draft, real)
            _expect(real, expected)
            os.replace(draft, real)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot be written: {error.strerror}") from None


def _expect(path: Path, content: bytes | None) -> None:
    if read_bytes(path) != content:
        raise ConcurrentEdit


def _fill(descriptor: int, content: bytes) -> None:
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)


def _inherit(draft: str, original: Path) -> None:
    if original.exists():
        status = original.stat()
        os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(original, draft)
        os.utime(draft)  # clients watch the time to see a change
