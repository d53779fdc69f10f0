"""A disk cache that spares short-lived processes the slow steps: parsing YAML, and solving.

Each entry is the value of a pure function, filed under a digest of its whole input and of the code. Every
load still reads the policy's files and resolves its paths, so no edit can leave an entry stale.
"""

import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

VERSION = 1
MAX_ENTRIES = 1024
MAX_ENTRY_BYTES = 1 << 22

Value = TypeVar("Value")

_CODE = (
    "",
    "asp",
    "language",
    "actions/shell",
    "actions/commands",
)  # the folders of the code that makes entries
_SEAL_BYTES = 32


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)
        self._code = repr((VERSION, sys.version, _stamps())).encode()

    def value(self, key: tuple[object, ...], compute: Callable[[], Value]) -> Value:
        name = sha256(self._code + ascii(key).encode()).hexdigest()
        path = os.path.join(self._folder, name)
        with suppress(OSError), open(path, "rb") as file:
            seal, data = file.read(_SEAL_BYTES), file.read()
            if seal == _seal(name, data):
                known: Value = marshal.loads(data)
                return known
        value = compute()
        if len(data := marshal.dumps(value)) <= MAX_ENTRY_BYTES:  # type: ignore[arg-type]
            with suppress(OSError):  # it is only a cache
                self._keep(path, _seal(name, data) + data)
        return value

    def _keep(self, path: str, entry: bytes) -> None:
        """Written in place: a reader that meets half of an entry finds its seal broken."""
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        if len(names := os.listdir(self._folder)) >= MAX_ENTRIES:
            for name in names:
                os.unlink(os.path.join(self._folder, name))
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(entry)


_in_use: Cache | None = None


def use_cache(folder: Path | None) -> None:
    """For the rest of this process. The agent must not be able to write there."""
    global _in_use
    _in_use = None if folder is None else Cache(folder)


def is_in_use() -> bool:
    return _in_use is not None


def remembered(key: tuple[object, ...], compute: Callable[[], Value]) -> Value:
    """`key` holds all that the value depends on. Both are made of text, numbers and plain containers."""
    return compute() if _in_use is None else _in_use.value(key, compute)


def _seal(name: str, data: bytes) -> bytes:
    return sha256(name.encode() + data).digest()


def _stamps() -> list[tuple[str, int, int]]:
    files = (file for name in _CODE for file in os.scandir(os.path.join(os.path.dirname(__file__), name)))
    return sorted((f.path, f.stat().st_ctime_ns, f.stat().st_size) for f in files if f.is_file())
