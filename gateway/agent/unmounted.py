"""Fits a run's job to a sandbox that has no mounts, as Seatbelt has none.

The run's home is used where it lies. What a mount would have shown in it becomes a copy or a link, and the
variables that name its folders are pointed there.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway.agent.home import Home
from gatewright.sandbox import Job, Placement, remove_tree


@contextmanager
def home_folder() -> Iterator[Path]:
    """A place for the run's home. In Gatewright's own, the gate would refuse the client its own files."""
    folder = Path(tempfile.mkdtemp(prefix="gatewright-")).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder)


def without_mounts(job: Job, home: Home) -> Job:
    shown = []
    frozen = []
    for placement in home.placed:
        if home.path not in placement.target.parents:
            raise UsageError(
                f"the Seatbelt back end can stand in only for your home, and the client uses "
                f"{placement.target}. Move that into your home, or unset the variable that names it."
            )
        place = home.outside(placement.target)
        if placement.source != place:
            shown += _bring(placement, place)
        if not placement.writable:
            frozen.append(place)
    env = _pointed_at(home, job.env, job.cwd)
    # Claude Code and zsh would use /tmp, which is closed, whatever TMPDIR says.
    temporary = home.folder / ".tmp"
    temporary.mkdir()
    env |= {"CLAUDE_CODE_TMPDIR": str(temporary), "TMPPREFIX": str(temporary / "zsh")}
    return replace(job, env=env, placed=tuple(shown), frozen=(*job.frozen, *frozen))


def _bring(placement: Placement, place: Path) -> list[Placement]:
    """Fills an empty file or folder of the home. Returns what its links need to have shown."""
    source = placement.source
    if not source.is_dir():
        shutil.copy(source, place)
        return []
    if placement.writable:
        place.rmdir()
        place.symlink_to(source)
    else:  # a link to the whole folder could be replaced
        for name in set(os.listdir(source)).difference(os.listdir(place)):
            (place / name).symlink_to(source / name)
    return [Placement(source, source, placement.writable)]


def _pointed_at(home: Home, env: Mapping[str, str], cwd: Path) -> dict[str, str]:
    stood_in_for = {home.path, *(placement.target for placement in home.placed)}
    moved = {}
    for name, value in env.items():
        path = Path(os.path.normpath(cwd / value))
        if value and name != "HOME" and path in stood_in_for:
            moved[name] = str(home.outside(path))
    return {**env, **moved}
