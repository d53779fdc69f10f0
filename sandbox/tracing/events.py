"""Turns system calls into what they did to files, programs and the network."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from gatewright.sandbox.tracing.lines import SystemCall, descriptor_path, strings, system_calls

Kind = Literal["read", "list", "write", "delete", "exec", "connect"]

# For each path that a call takes: what it does to it, and which argument it is.
# In the calls whose names end in `at` or `at2`, the argument before it is the folder that it is relative to.
_FILES: dict[str, tuple[tuple[Kind, int], ...]] = {
    **dict.fromkeys(("creat", "mkdir", "mknod", "truncate", "chmod"), (("write", 0),)),
    **dict.fromkeys(("mkdirat", "mknodat", "fchmodat", "fchmodat2", "symlink"), (("write", 1),)),
    **dict.fromkeys(("unlink", "rmdir"), (("delete", 0),)),
    **dict.fromkeys(("renameat", "renameat2"), (("delete", 1), ("write", 3))),
    "rename": (("delete", 0), ("write", 1)),
    "unlinkat": (("delete", 1),),
    "symlinkat": (("write", 2),),
    "link": (("read", 0), ("write", 1)),  # a hard link is the file, under a name that nobody watches
    "linkat": (("read", 1), ("write", 3)),
}
_OPENS = {"open": 0, "openat": 1, "openat2": 1}
_EXECS = {"execve": 0, "execveat": 1}
_ADDRESSED = {"connect": 1, "sendto": 4, "sendmsg": 1, "sendmmsg": 1}
CALLS = (*_FILES, *_OPENS, *_EXECS, *_ADDRESSED, "chdir", "fchdir")

_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([0-9a-f.:]+)"')


class Event(NamedTuple):
    offset: int  # in strace's output, which places it in time
    kind: Kind
    target: str  # an absolute path, or address:port
    failed: bool = False
    words: tuple[str, ...] = ()  # of a program that was started


def events(lines: Iterable[bytes], command: Sequence[str], cwd: str) -> Iterator[Event]:
    """Yields what `command` did from its start, without the calls of the processes that confine it."""
    folders = _Folders(cwd)
    for call in _of_program(system_calls(lines), command):
        folders.follow(call)
        yield from _events(call, folders)


def _of_program(calls: Sequence[SystemCall], command: Sequence[str]) -> Iterator[SystemCall]:
    wanted = [posixpath.basename(command[0]), *command[1:]]
    for index, call in enumerate(calls):
        words = _words(call) if call.name in _EXECS and not call.failed else ()
        if words and [posixpath.basename(words[0]), *words[1:]] == wanted:
            launchers = {earlier.pid for earlier in calls[:index]} - {call.pid}
            yield from (later for later in calls[index:] if later.pid not in launchers)
            return


class _Folders:
    """Each process's working folder. One that has not shown its own is taken to share the latest."""

    def __init__(self, cwd: str) -> None:
        self._latest = cwd
        self._of: dict[int, str] = {}

    def follow(self, call: SystemCall) -> None:
        folder = None
        if call.name == "chdir" and not call.failed:
            folder = self.path(call, 0)
        elif call.arguments[0].startswith("AT_FDCWD") or (call.name == "fchdir" and not call.failed):
            folder = descriptor_path(call.arguments[0])
        if folder:
            self._latest = self._of[call.pid] = folder

    def path(self, call: SystemCall, place: int) -> str | None:
        names = strings(_argument(call, place))
        if not names:
            return None
        is_at = place and call.name.endswith(("at", "at2"))
        base = descriptor_path(call.arguments[place - 1]) if is_at else None
        joined = posixpath.join(base or self._of.get(call.pid, self._latest), names[0])
        return "/" + posixpath.normpath(joined).lstrip("/")


def _events(call: SystemCall, folders: _Folders) -> Iterator[Event]:
    if call.name in _OPENS:
        place = _OPENS[call.name]
        path = call.opened or folders.path(call, place)
        if path:
            for kind in _uses(_argument(call, place + 1)):
                yield Event(call.offset, kind, path, call.failed)
    elif call.name in _EXECS:
        path = folders.path(call, _EXECS[call.name])
        if path:
            yield Event(call.offset, "exec", path, call.failed, _words(call))
    elif call.name in _ADDRESSED:
        # Quotes inside a string are escaped, so data that is being sent cannot pose as an address.
        for port, host in _ADDRESS.findall(_argument(call, _ADDRESSED[call.name])):
            address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            yield Event(call.offset, "connect", address, call.failed)
    for kind, place in _FILES.get(call.name, ()):
        path = folders.path(call, place)
        if path:
            yield Event(call.offset, kind, path, call.failed)


def _uses(flags: str) -> Iterator[Kind]:
    if "O_PATH" in flags or "O_TMPFILE" in flags:
        return
    if "O_WRONLY" not in flags:
        yield "list" if "O_DIRECTORY" in flags else "read"
    if any(flag in flags for flag in ("O_WRONLY", "O_RDWR", "O_CREAT", "O_TRUNC")):
        yield "write"


def _words(call: SystemCall) -> tuple[str, ...]:
    return tuple(strings(_argument(call, _EXECS[call.name] + 1)))


def _argument(call: SystemCall, place: int) -> str:
    return call.arguments[place] if place < len(call.arguments) else ""
