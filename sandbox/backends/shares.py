"""The host's paths that a job shares with a guest that has its own file system."""

from pathlib import Path

from msgspec import Struct

from gatewright.sandbox.job import Job
from gatewright.sandbox.paths import follow
from gatewright.sandbox.runtime import home_of


class Share(Struct, frozen=True):
    source: Path  # on the host, with no link in it
    target: Path  # where the guest finds it
    writable: bool


def shares(job: Job) -> list[Share]:
    """Lists the paths that the job shares.

    Outer paths first. A path that is listed both ways is writable, unless it is frozen.
    """
    listed = {path: (path, False) for path in job.profile.read}
    listed |= {path: (path, True) for path in job.profile.write}
    if job.home:
        listed[home_of(job)] = (job.home, True)
    return [
        Share(source.resolve(), target, writable and not leads_into(source, job.frozen))
        for target, (source, writable) in sorted(listed.items())
    ]


def leads_into(path: Path, folders: tuple[Path, ...]) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)


def flaw(job: Job) -> str | None:
    """Why a listed path cannot be shared."""
    writable = tuple(share.source for share in shares(job) if share.writable)
    for path in (*job.profile.read, *job.profile.write):
        if not path.exists():
            return f"{path} does not exist: make it, or take it out of the profile"
        if leads_into(path, job.hidden):
            return f"the profile lists {path}, which no sandbox may see: take it out"
    # A run could replace it, and the next would be shown, or would trust, whatever it chose.
    for path in (*job.profile.read, *job.profile.write, *job.frozen, *job.hidden):
        for link in follow(path)[1]:
            if leads_into(link.parent, writable) and not leads_into(link.parent, job.frozen):
                return (
                    f"{link} is a link that the program could change: replace it, or list less under `write`"
                )
    return None
