"""Runs git on one folder's object store, with none of the user's or the project's settings."""

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.policies import CACHES

VERSION = 1

_SETTINGS = """[core]
bare = false
hooksPath = /dev/null
fsmonitor = false
quotePath = false
logAllRefUpdates = false
[gc]
auto = 0
[user]
name = Gatewright
email = undo@gatewright.invalid
"""
# Whatever the project's own attributes say, a file is kept byte for byte.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"

_FOLDER = "folder"  # the file that says whose store it is


def snapshotted_folders(home: Path) -> list[str]:
    """Those that have a store, the most recently used first."""
    found = []
    for file in (home / "snapshots").glob(f"{VERSION}-*/{_FOLDER}"):
        with suppress(OSError):
            found.append((file.with_name("lock").stat().st_mtime, os.fsdecode(file.read_bytes())))
    return [folder for _, folder in sorted(found, reverse=True)]


class SnapshotError(UsageError):
    """A snapshot could not be taken or read. The message says why."""


class TooSlowError(SnapshotError):
    """git did not finish in the time that a snapshot has."""


class ObjectStore:
    """Its methods raise `SnapshotError`."""

    def __init__(self, home: Path, folder: str) -> None:
        self.folder = folder
        self.path = home / "snapshots" / f"{VERSION}-{sha256(os.fsencode(folder)).hexdigest()[:32]}"
        self._deadline: float | None = None

    @property
    def exists(self) -> bool:
        return (self.path / "HEAD").exists()

    @contextmanager
    def locked(self, seconds: float | None = None) -> Iterator[None]:
        """Makes the store if need be, and keeps other processes out. All of it must end within `seconds`."""
        self._deadline = None if seconds is None else time.monotonic() + seconds
        try:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            with (self.path / "lock").open("w") as lock:
                self._acquire(lock.fileno())
                (self.path / "index.lock").unlink(missing_ok=True)  # of a git that was killed
                if not self.exists:
                    self._create()
                if not (self.path / _FOLDER).exists():
                    (self.path / _FOLDER).write_bytes(os.fsencode(self.folder))
                yield
        except OSError as error:
            raise SnapshotError(f"{error.filename or self.path}: {error.strerror}") from None
        finally:
            self._deadline = None

    def git(self, *words: str, paths: Sequence[str] = (), ok: Sequence[int] = (0,)) -> str:
        """`paths` go to its input, each ended by NUL."""
        environment = {
            "GIT_DIR": str(self.path),
            "GIT_WORK_TREE": self.folder,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_LITERAL_PATHSPECS": "0" if words[0] == "check-ignore" else "1",
        }
        return self._run(words, environment, b"".join(os.fsencode(path) + b"\0" for path in paths), ok)

    def names(self, *words: str, paths: Sequence[str] = (), ok: Sequence[int] = (0,)) -> list[str]:
        """For a command that was given `-z`."""
        return self.git(*words, paths=paths, ok=ok).split("\0")[:-1]

    def tracked_but_ignored(self) -> list[str]:
        """Asks the user's repository. Listing its index runs nothing, with no monitor and no fetching."""
        words = ["-c", "core.fsmonitor=false", "ls-files", "-z"]
        words += ["--cached", "--ignored", "--exclude-standard"]
        return self._run(words, {"GIT_ALLOW_PROTOCOL": ""}, b"", ok=(0, 128)).split("\0")[:-1]

    def _run(self, words: Sequence[str], environment: dict[str, str], input: bytes, ok: Sequence[int]) -> str:
        program = shutil.which("git")
        if program is None:
            raise SnapshotError("git is not installed")
        timeout = None if self._deadline is None else max(self._deadline - time.monotonic(), 0.01)
        try:
            done = subprocess.run(
                [program, *words],
                cwd=self.folder,
                env=environment,
                input=input,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise TooSlowError("it took too long") from None
        if done.returncode not in ok:
            raise SnapshotError(
                f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip()[-300:]}"
            )
        return os.fsdecode(done.stdout)

    def _acquire(self, fd: int) -> None:
        while True:
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                if self._deadline is not None and time.monotonic() > self._deadline:
                    raise SnapshotError("another snapshot of it is being taken") from None
                time.sleep(0.01)

    def _create(self) -> None:
        for name in ("objects", "refs", "info"):
            (self.path / name).mkdir(exist_ok=True)
        (self.path / "config").write_text(_SETTINGS)
        (self.path / "info/attributes").write_text(_ATTRIBUTES)
        (self.path / "info/exclude").write_text("".join(f"{name}/\n" for name in CACHES))
        (self.path / "HEAD").write_text("ref: refs/heads/none\n")
