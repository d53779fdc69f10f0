"""Watch a bubblewrap sandbox from outside: hold it to its limits, and end it."""

import json
import os
import re
import select
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from gatewright.sandbox.backends.bubblewrap import syscalls
from gatewright.sandbox.profile import Limits

_INTERVAL = 0.05
_RESIDENT = re.compile(rb"^Rss(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)
_PROPORTIONAL = re.compile(rb"^Pss_(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)


@contextmanager
def watching(report: int, limits: Limits) -> Iterator[None]:
    """Holds the sandbox to its limits, and ends it on leaving.

    `report` is the file to which bwrap writes the id of the sandbox's first process.
    """
    over = threading.Event()
    guard = threading.Thread(target=_guard, args=(report, limits, over), name="sandbox limits", daemon=True)
    limited = limits.memory or limits.processes
    if limited:
        guard.start()
    try:
        yield
    finally:
        over.set()
        if limited:
            guard.join()
        _end(report)


def _guard(report: int, limits: Limits, over: threading.Event) -> None:
    while not over.wait(_INTERVAL):
        with suppress(OSError):  # it is starting, or it has ended
            first = _first_process(report)
            if first and (passed := _passed(first, limits)):
                _end(report)
                print(f"gatewright: ended the sandbox, which went past its {passed}", file=sys.stderr)
                return


def _passed(first: int, limits: Limits) -> str | None:
    proc = Path(f"/proc/{first}/root/proc")
    if proc.stat().st_dev == os.stat("/proc").st_dev:  # it has not left the host's root yet
        return None
    processes = [proc / name for name in os.listdir(proc) if name.isdigit()]
    if limits.processes and _are_too_many(processes, limits.processes):
        return f"limit of {limits.processes} processes and threads"
    if limits.memory and _are_too_large(processes, limits.memory):
        return f"memory limit of {limits.memory / (1 << 20):g} MiB"
    return None


def _are_too_many(processes: list[Path], limit: int) -> bool:
    """Whether the sandbox is over its limit on processes.

    The kernel exempts root from RLIMIT_NPROC. This counts as it would, less bwrap's own process.
    """
    return any(count > limit + 1 for count in accumulate(map(_threads, processes)))


def _threads(process: Path) -> int:
    with suppress(OSError):
        return len(os.listdir(process / "task"))
    return 0


def _are_too_large(processes: list[Path], limit: int) -> bool:
    """Whether the processes together are over the limit on memory.

    RLIMIT_DATA counts each process alone, and misses shared and write-protected pages.
    """
    resident = {process: _measure(process, "status", _RESIDENT) for process in processes}
    if sum(resident.values()) <= limit:
        return False
    # Slower, but pages that forks share are counted once.
    return sum(_measure(p, "smaps_rollup", _PROPORTIONAL) or size for p, size in resident.items()) > limit


def _measure(process: Path, name: str, fields: re.Pattern[bytes]) -> int:
    with suppress(OSError):
        for thread in os.listdir(process / "task"):  # the first may have exited, and then reports nothing
            with suppress(OSError):
                found = fields.findall((process / "task" / thread / name).read_bytes())
                if found:
                    return sum(map(int, found)) << 10
    return 0


def _first_process(report: int) -> int | None:
    with suppress(OSError, ValueError, KeyError):
        started = json.loads(os.pread(report, 4096, 0))
        first: int = started["child-pid"]
        if os.stat(f"/proc/{first}/ns/pid").st_ino == started["pid-namespace"]:  # ids are reused
            return first
    return None


def _end(report: int) -> None:
    """Kills the sandbox's first process.

    The kernel ends the rest with the first. Wait for that, since its mount points are cleared next.
    """
    pid = _first_process(report)
    if pid is None:
        return
    with suppress(OSError):
        first = syscalls.pidfd_open(pid)
        try:
            syscalls.pidfd_send_signal(first, signal.SIGKILL)
            select.select([first], [], [], 5)
        finally:
            os.close(first)
