"""What the hook before a call leaves for the hook after it, which another process may handle."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from gatewright.audit import Log
from gatewright.gateway.doors.hooks.events import Use

MAX_OPEN = 1024


class OpenCall(msgspec.Struct, frozen=True, tag_field="v", tag=1):
    server: str
    receipt: int | None = None  # with none, `run` judges it
    approval: str | None = None  # that the client's own prompt was to ask for
    began: int = 0  # monotonic nanoseconds


class OpenCalls:
    """One small file each, named by a keyed digest. A call that the person declines is never closed."""

    def __init__(self, home: Path, log: Log, session: str) -> None:
        self._folder, self._log, self._session = home / "hooks" / "calls", log, session

    def open(self, use: Use, call: OpenCall) -> None:
        self._folder.parent.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if len(names := os.listdir(self._folder)) >= MAX_OPEN:
            for name in sorted(names)[: -MAX_OPEN // 2]:
                (self._folder / name).unlink(missing_ok=True)
        path = self._folder / f"{time.time_ns()}-{os.getpid()}-{self._key(use)}"
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(msgspec.json.encode(call))

    def find(self, use: Use) -> OpenCall | None:
        """Of several that cannot be told apart, the newest."""
        return next((call for _, call in self._matching(use)), None)

    def close(self, use: Use) -> OpenCall | None:
        """Like `find`, but each is given out once."""
        for path, call in self._matching(use):
            with suppress(OSError):
                path.unlink()
                return call
        return None

    def _matching(self, use: Use) -> Iterator[tuple[Path, OpenCall]]:
        for path in sorted(self._folder.glob(f"*-{self._key(use)}"), reverse=True):
            with suppress(OSError, msgspec.DecodeError):
                yield path, msgspec.json.decode(path.read_bytes(), type=OpenCall)

    def _key(self, use: Use) -> str:
        known_by = [self._session, use.tool, use.id or use.arguments]
        return self._log.digest(json.dumps(known_by, sort_keys=True).encode())[:32]
