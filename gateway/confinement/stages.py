"""The stages under GATEWRIGHT_HOME: each keeps the writes of one sandbox until a person decides."""

import os
import re
import secrets
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from gatewright.errors import UsageError
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.sandbox import Overlay, Profile, SandboxError, make_readable, remove_tree

VERSION = 1
_RECORD = "stage.json"


class Record(Struct, frozen=True):
    v: int
    name: str  # of the server or program
    began: int  # nanoseconds since 1970
    folders: tuple[str, ...]  # the changes to each are in the subfolder named for its place in this list


class Stage(Struct, frozen=True):
    path: Path

    @property
    def id(self) -> str:
        return self.path.name

    def record(self) -> Record:
        try:
            fields = msgspec.json.decode((self.path / _RECORD).read_bytes(), type=dict[str, object])
            if fields.get("v") != VERSION:
                raise UsageError(f"stage {self.id} is from another version of Gatewright: use that one")
            return msgspec.convert(fields, Record)
        except (OSError, msgspec.MsgspecError) as error:
            raise UsageError(f"stage {self.id} is damaged ({error}). Its files are in {self.path}.") from None

    def overlays(self) -> list[Overlay]:
        return [Overlay(Path(folder), self.path / str(n)) for n, folder in enumerate(self.record().folders)]

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Whether it was free. A sandbox holds its stage while it runs, and so does a commit."""
        import fcntl

        lock = os.open(self.path, os.O_RDONLY)
        try:
            free = False
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                free = True
            yield free
        finally:
            os.close(lock)


def waiting() -> list[Stage]:
    return [Stage(record.parent) for record in sorted(settings.home_path().glob(f"staged/*/{_RECORD}"))]


@contextmanager
def staged(profile: Profile, name: str) -> Iterator[Mapping[Path, Path]]:
    """For `Job.stages`. A server that is restarted keeps its stage, so hold this around all its starts."""
    if not profile.stage:
        yield {}
        return
    folders = tuple(dict.fromkeys(str(folder.resolve()) for folder in profile.stage))
    stage = _new_stage(name)
    with stage.claim():
        draft = stage.path / "draft"
        draft.write_bytes(msgspec.json.encode(Record(VERSION, visible(name), time.time_ns(), folders)))
        draft.rename(stage.path / _RECORD)
        try:
            yield {path: stage.path / str(folders.index(str(path.resolve()))) for path in profile.stage}
        finally:
            _close(stage)


def _new_stage(name: str) -> Stage:
    label = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:32] or "sandbox"
    path = settings.make_home() / "staged" / f"{label}-{secrets.token_hex(3)}"
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.mkdir(mode=0o700)
    except OSError as error:
        raise UsageError(f"cannot make {path}, to keep staged writes: {error.strerror}") from None
    return Stage(path)


def _close(stage: Stage) -> None:
    summary = "changes are"
    with suppress(OSError, SandboxError):  # the stage is kept, and `staged` says what is wrong with it
        for overlay in stage.overlays():
            make_readable(overlay.upper)
        count = sum(len(overlay.changes()) for overlay in stage.overlays())
        if count == 0:
            remove_tree(stage.path)
            return
        summary = "1 change is" if count == 1 else f"{count} changes are"
    with suppress(OSError):  # the client may be gone
        advice = f"See `gatewright staged diff {stage.id}`, then `commit` or `discard`."
        print(f"gatewright: {summary} staged. {advice}", file=sys.stderr)
