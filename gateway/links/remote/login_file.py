"""One private file for each server's OAuth state, shared by every process of this user."""

import asyncio
import fcntl
import hashlib
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

import msgspec
from msgspec import Struct

from gatewright.errors import GatewrightError
from gatewright.gateway.system import settings

POLL_SECONDS = 0.1


class Entry(Struct, frozen=True):
    value: str
    expires: float | None = None


class _Contents(Struct, frozen=True):
    version: Literal[1]
    entries: dict[str, Entry]


class LoginFileError(GatewrightError):
    """The message names the file and the fix."""


class LoginFile:
    def __init__(self, url: str) -> None:
        name = hashlib.sha256(url.encode()).hexdigest()[:32]
        self.path = settings.home_path() / "logins" / f"{name}.json"

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def get(self, key: str) -> str | None:
        entry = self._entries().get(key)
        if not entry:
            return None
        return entry.value

    def compare_and_set(self, key: str, expected: str | None, value: str | None, ttl: int | None) -> bool:
        try:
            with open(self._open(".lock")) as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                entries = self._entries()
                old = entries.pop(key, None)
                current = old.value if old else None
                if current != expected:
                    return False
                if value is not None:
                    expires = None if ttl is None else time.time() + ttl
                    entries[key] = Entry(value, expires)
                self._write(entries)
                return True
        except OSError as error:
            raise LoginFileError(f"{self.path} cannot be written: {error.strerror}") from None

    @asynccontextmanager
    async def turn_to_log_in(self) -> AsyncIterator[None]:
        """Holds a lock, so that one process logs in at a time. The kernel frees it if the process dies."""
        with open(self._open(".turn")) as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    await asyncio.sleep(POLL_SECONDS)
            yield

    def _entries(self) -> dict[str, Entry]:
        try:
            contents = msgspec.json.decode(self.path.read_bytes(), type=_Contents)
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise LoginFileError(f"{self.path} cannot be read: {error.strerror}") from None
        except (msgspec.DecodeError, ValueError):
            problem = "is damaged, or from a later version. Delete it, and log in again"
            raise LoginFileError(f"{self.path} {problem}") from None
        now = time.time()
        return {key: e for key, e in contents.entries.items() if e.expires is None or e.expires > now}

    def _write(self, entries: dict[str, Entry]) -> None:
        with open(self._open(".new", os.O_TRUNC), "wb") as new:
            new.write(msgspec.json.encode(_Contents(1, entries)))
            new.flush()
            os.fsync(new.fileno())  # a rotated refresh token exists nowhere else
        os.replace(self.path.with_suffix(".new"), self.path)

    def _open(self, suffix: str, flags: int = 0) -> int:
        settings.make_home()
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        return os.open(self.path.with_suffix(suffix), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | flags, 0o600)
