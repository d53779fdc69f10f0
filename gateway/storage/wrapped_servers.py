"""Which servers a live `gatewright run` stands before, so that a hook does not judge their calls again.

A mark is a file that its `run` keeps locked. A process that ends, however it ends, leaves no lock. The file
holds a digest of the folder that `run` was started in.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from gatewright.policies import is_locked, remove_if_possible

KEEP_SECONDS = 30 * 24 * 3600


class Marks:
    """Records which servers are wrapped in one session.

    After any failure a server is unmarked, so hooks judge it.
    """

    def __init__(self, home: Path, session: str) -> None:
        self._folder = home / "hooks" / "marks"
        self._session = _digest(session)
        self._doubt = self._folder / f"1-{self._session}-doubt"

    @contextmanager
    def held(self, server: str) -> Iterator[None]:
        """Marks a server as wrapped for the length of the block."""
        name = f"1-{self._session}-{_digest(server)}-{_digest(_as_in_tool_names(server))}-{os.getpid()}"
        with ExitStack() as stack:
            with suppress(OSError):
                self._make_folder()
                self._sweep()
                (path := self._folder / name).unlink(missing_ok=True)
                fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
                stack.callback(os.close, fd)
                stack.callback(remove_if_possible, path)
                fcntl.flock(fd, fcntl.LOCK_EX)
                os.write(fd, _digest(os.getcwd()).encode())
            yield

    def wraps(self, server: str, *, respelt: bool = False, folder: str | None = None) -> bool:
        """Whether a live `gatewright run` wraps this server.

        A `respelt` name is one that the client has reduced to letters, digits and underscores. With a
        `folder`, only a `run` that was started there counts.
        """
        pattern = f"*-{_digest(server)}-*" if respelt else f"{_digest(server)}-*-*"
        with suppress(OSError):
            until = self._doubt.stat().st_mtime_ns if self._doubt.exists() else None
            marks = list(self._folder.glob(f"1-{self._session}-{pattern}"))
            if folder:
                marks = [mark for mark in marks if mark.read_text() == _digest(os.path.realpath(folder))]
            return any(_is_held(m) and (until is None or m.stat().st_mtime_ns < until) for m in marks)
        return False

    def doubt(self) -> None:
        """Distrusts all later marks.

        The agent is starting a `run` of its own, so they may not be the client's.
        """
        self._make_folder()
        with suppress(FileExistsError):
            self._doubt.touch(0o600, exist_ok=False)

    def _make_folder(self) -> None:
        self._folder.parent.mkdir(mode=0o700, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def _sweep(self) -> None:
        for path in self._folder.iterdir():
            with suppress(OSError):
                age = time.time() - path.stat().st_mtime
                if age > (KEEP_SECONDS if path.name.endswith("doubt") else 60) and not _is_held(path):
                    path.unlink()


def _is_held(path: Path) -> bool:
    with path.open("rb") as file:
        return is_locked(file.fileno())


def _as_in_tool_names(server: str) -> str:
    return re.sub(r"\W", "_", server, flags=re.ASCII)


def _digest(name: str) -> str:
    return sha256(name.encode(errors="replace")).hexdigest()[:24]
