"""What a container sees of the host."""

import csv
import io
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import psutil
from msgspec import Struct
from msgspec.structs import replace

from gatewright.sandbox.backends.shares import Share, leads_into, shares
from gatewright.sandbox.job import Job, SandboxError
from gatewright.sandbox.placeholders import placeholder
from gatewright.sandbox.runtime import home_of

_SYSTEM = frozenset({"bin", "dev", "etc", "lib", "lib64", "opt", "proc", "sbin", "sys", "usr"})


class Mount(Struct, frozen=True):
    target: Path
    source: Path | None  # None: an empty folder in memory
    writable: bool


def with_placeholders(job: Job, cleanup: ExitStack) -> Job:
    """The job, with something to mount on at each guarded path that the program could otherwise make."""
    writable = tuple(share.source for share in shares(job) if share.writable)

    def held(path: Path) -> Path:
        return cleanup.enter_context(placeholder(path.resolve())) if leads_into(path, writable) else path

    return replace(job, hidden=tuple(map(held, job.hidden)), frozen=tuple(map(held, job.frozen)))


def mounts(job: Job, blank: Path) -> list[Mount]:
    """Lists the container's mounts, outer ones first. `blank` is an empty file."""
    shared = shares(job)
    found = [Mount(share.target, share.source, share.writable) for share in shared]
    for share in shared:
        found += _guards(job, share, blank)
    found += [
        Mount(folder, None, writable=True)
        for folder in (Path("/tmp"), home_of(job))
        if folder != Path("/") and not any(folder.is_relative_to(share.target) for share in shared)
    ]
    # Where two meet, hiding beats showing, and read-only beats writable.
    found.sort(key=lambda each: (each.source in (None, blank), not each.writable))
    table = {each.target: each for each in found}
    covered = [each.target for each in found if each.source is None and not each.writable]
    start = workdir(job)
    if start != Path("/") and not any(map(start.is_relative_to, table)):
        table[start] = Mount(start, None, writable=False)
    return [table[path] for path in sorted(table) if not any(folder in path.parents for folder in covered)]


def workdir(job: Job) -> Path:
    """Returns the container's working folder.

    An empty folder stands in for one that is not shared, but it must not cover the image's system.
    """
    shared = any(job.cwd.is_relative_to(share.target) for share in shares(job))
    return job.cwd if shared or not _SYSTEM.intersection(job.cwd.parts[1:2]) else Path("/")


def _guards(job: Job, share: Share, blank: Path) -> Iterator[Mount]:
    for path in _beneath(share, (*job.hidden, job.cache)):
        yield from _pins(job, share, path)
        yield Mount(_inside(share, path), None if path.is_dir() else blank, writable=False)
    for path in _beneath(share, (*job.frozen, *_read_only_mount_points(job))):
        yield from _pins(job, share, path)
        yield Mount(_inside(share, path), path, writable=False)
    for inner in shares(job):
        if share.target in inner.target.parents and share.source in inner.source.parents:
            yield from _pins(job, share, inner.source)


def _pins(job: Job, share: Share, path: Path) -> Iterator[Mount]:
    """Mounts the writable parents of a guarded path.

    A mount point cannot be renamed, so nothing can take a guarded path's place.
    """
    read_only = (*job.frozen, *(each for each in job.profile.read if share.source in each.resolve().parents))
    for folder in path.parents:
        if share.writable and share.source in folder.parents and not leads_into(folder, read_only):
            yield Mount(_inside(share, folder), folder, writable=True)


def _beneath(share: Share, paths: tuple[Path, ...]) -> list[Path]:
    return [real for real in map(Path.resolve, paths) if share.source in real.parents and real.exists()]


def _inside(share: Share, path: Path) -> Path:
    return share.target / path.relative_to(share.source)


def _read_only_mount_points(job: Job) -> Iterator[Path]:
    """Finds the host's mount points beneath read-only shares.

    A read-only mount leaves the mounts beneath it as they were.
    """
    writable = {share.source: share.writable for share in shares(job)}
    writable |= dict.fromkeys(map(Path.resolve, job.frozen), False)
    for partition in psutil.disk_partitions(all=True):
        point = Path(partition.mountpoint)
        if not next((writable[path] for path in (point, *point.parents) if path in writable), True):
            yield point


def argument(mount: Mount, *, podman: bool, size: int | None) -> str:
    """Spells a mount as the engine's option.

    Both engines read `--mount` as a line of CSV, so a quoted path cannot add an option.
    """
    fields = [f"type={'bind' if mount.source else 'tmpfs'}", f"destination={mount.target}"]
    if mount.source:
        fields.append(f"source={mount.source}")
    if any(not field.isprintable() or field != field.strip() for field in fields):
        raise SandboxError(f"a container cannot be given the path {str(mount.target)!r}: rename it")
    if not mount.source:
        fields.append("tmpfs-mode=1777")
        fields += [f"tmpfs-size={size}"] if size else []
        fields += ["notmpcopyup"] if podman else []  # or it would start as a copy of what it hides
    if not mount.writable:
        fields.append("ro=true")
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return f"--mount={line.getvalue()}"
