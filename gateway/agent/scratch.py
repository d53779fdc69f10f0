"""The folders in Gatewright's home that hold each run's files, and what a client keeps for a project."""

import fcntl
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from gatewright.gateway.agent import history
from gatewright.gateway.agent.history import Shelf
from gatewright.gateway.system import diagnostics, settings
from gatewright.sandbox import make_readable, remove_tree

_SHELVES = "shelves.json"


def kept_folder(client: str, project: Path) -> Path:
    folder = _folder("kept") / f"1-{client}-{sha256(os.fsencode(project)).hexdigest()[:32]}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def run_folder() -> Iterator[Path]:
    """A run that was killed leaves its folder, and the next one brings back its history."""
    runs = _folder("runs")
    with _locked(runs, fcntl.LOCK_EX):
        for left in runs.glob("1-*"):
            with suppress(BlockingIOError, FileNotFoundError), _locked(left, fcntl.LOCK_EX | fcntl.LOCK_NB):
                _clear(left)
        folder = Path(tempfile.mkdtemp(prefix="1-", dir=runs))
        lock = os.open(folder, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        _clear(folder)
        os.close(lock)


def lend_history(folder: Path, shelves: Sequence[Shelf]) -> None:
    for shelf in shelves:
        history.lend(shelf)
    (folder / _SHELVES).write_bytes(msgspec.json.encode(shelves))


def _clear(folder: Path) -> None:
    try:
        if (folder / _SHELVES).exists():
            make_readable(folder)
            for shelf in msgspec.json.decode((folder / _SHELVES).read_bytes(), type=list[Shelf]):
                history.bring_back(shelf)
        remove_tree(folder)
    except (OSError, msgspec.DecodeError) as error:
        diagnostics.warn("a run's history was not saved, so its home is kept", folder=folder, cause=error)


def _folder(name: str) -> Path:
    agents = settings.make_home().resolve() / "agents"
    for folder in (agents, agents / name):
        folder.mkdir(mode=0o700, exist_ok=True)
    return agents / name


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)
