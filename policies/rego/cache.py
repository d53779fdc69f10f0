"""Keeps what was compiled. Some of it is native code, so only a folder that is the user's alone is used.

An entry is the SHA-256 of its name and contents, and then the contents. Any fault is a miss.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

MAX_ENTRIES = 64
MAX_BYTES = 128 << 20


class Cache:
    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, home / "rego-cache"

    def get(self, name: str) -> bytes | None:
        with suppress(OSError):
            if self._is_private():
                data = (path := self._folder / name).read_bytes()
                if data[:32] == _checksum(name, data[32:]):
                    with suppress(OSError):
                        os.utime(path)  # what is in use is the last to go
                    return data[32:]
        return None

    def latest(self, prefix: str) -> bytes | None:
        with suppress(OSError):
            found = (self.get(path.name) for path, _ in self._entries() if path.name.startswith(prefix))
            return next(filter(None, found), None)
        return None

    def put(self, name: str, contents: bytes) -> None:
        with suppress(OSError):
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if self._is_private():
                descriptor, draft = tempfile.mkstemp(dir=self._folder, prefix="draft-")
                with open(descriptor, "wb") as file:
                    file.write(_checksum(name, contents) + contents)
                os.replace(draft, self._folder / name)
                self._trim()

    def _is_private(self) -> bool:
        status = self._folder.stat()
        return status.st_uid == os.getuid() and not status.st_mode & 0o022

    def _entries(self) -> list[tuple[Path, os.stat_result]]:
        """The last used first."""
        entries = [(path, path.stat()) for path in self._folder.iterdir()]
        return sorted(entries, key=lambda entry: -entry[1].st_mtime_ns)

    def _trim(self) -> None:
        total = 0
        for count, (path, status) in enumerate(self._entries(), 1):
            total += status.st_size
            if count > MAX_ENTRIES or total > MAX_BYTES:
                path.unlink(missing_ok=True)


def _checksum(name: str, contents: bytes) -> bytes:
    return hashlib.sha256(name.encode() + b"\0" + contents).digest()
