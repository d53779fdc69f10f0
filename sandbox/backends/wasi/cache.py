"""Compiled guests. wasmtime runs what it is given unchecked, so each entry starts with its own digest."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

MAX_ENTRIES = 32
_DIGEST_BYTES = 32


class Entry:
    def __init__(self, folder: Path, source: bytes) -> None:
        self.path = folder / f"{hashlib.sha256(source).hexdigest()}.v1"

    def read(self) -> bytes | None:
        try:
            with self.path.open("rb", buffering=0) as file:
                digest = file.read(_DIGEST_BYTES)
                code = file.read()
            self.path.touch()
        except OSError:
            return None
        return code if digest == self._digest(code) else None

    def write(self, code: bytes) -> None:
        """Stores compiled code, if it can. A cache that cannot be written only costs time."""
        folder = self.path.parent
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.writelines([self._digest(code), code])
            os.replace(draft.name, self.path)
            for stale in sorted(folder.iterdir(), key=os.path.getmtime)[:-MAX_ENTRIES]:
                stale.unlink()

    def _digest(self, code: bytes) -> bytes:
        digest = hashlib.sha256(self.path.name.encode())  # or one guest's code could pass for another's
        digest.update(code)
        return digest.digest()
