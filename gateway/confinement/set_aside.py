"""Disarms the startup files that a sandbox made, since only a file that exists can be made read-only.

A run begins by writing down what is there. When it ends, whatever is new gets a name that nothing reads. If
the gateway is killed, a watcher does that, by running this module.
"""

import hashlib
import os
import pickle
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from gatewright import sandbox
from gatewright.gateway.confinement import repositories
from gatewright.gateway.confinement.startup_files import StartupFiles
from gatewright.gateway.system.terminal import visible
from gatewright.sandbox import Job, within

SUFFIX = ".set-aside"

_MAX_COMPARED_BYTES = 1 << 20
# A killed gateway's pipe closes with no line in it. The pause lets the kernel end the sandbox first.
_WATCHER = 'read -r _ || { sleep 0.2; exec "$@"; }'
_AFTER_KILL = f"import sys, {__name__} as module; module.sweep_after_kill(int(sys.argv[1]))"


class _Known(Struct, frozen=True):
    real: Path
    inode: int
    digest: bytes
    is_frozen: bool
    settings: frozenset[tuple[str, str]]  # if it is git's


class _Baseline(Struct, frozen=True):
    roots: list[Path]
    hidden: list[Path]
    frozen: tuple[Path, ...]
    read_only_folders: dict[Path, int]  # each with its inode
    known: dict[Path, _Known]
    real_folders: dict[Path, Path]  # where the links to the known files' folders led


@contextmanager
def watching(job: Job) -> Iterator[None]:
    """Sets aside, on leaving, the startup files that have appeared in the job's writable folders."""
    baseline = _take_baseline(job)
    with tempfile.TemporaryFile() as record:
        pickle.dump(baseline, record)
        record.flush()
        with subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "sh", sys.executable, "-P", "-c", _AFTER_KILL, str(record.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            cwd="/",
            pass_fds=[record.fileno()],
            start_new_session=True,
        ) as watcher:
            try:
                yield
            finally:
                _Sweep(baseline).run()
                watcher.communicate(b"\n")


def sweep_after_kill(record: int) -> None:
    baseline: _Baseline = pickle.loads(os.pread(record, os.fstat(record).st_size, 0))
    _Sweep(baseline).run()
    for path in baseline.frozen:
        sandbox.release_placeholder(path)


def _take_baseline(job: Job) -> _Baseline:
    roots = [path.resolve() for path in job.profile.write if path.is_dir()]
    frozen = [Path(os.path.realpath(path)) for path in job.frozen]
    found = StartupFiles()
    for root in roots:
        found.search(root)
    found.follow_settings()
    known = {}
    for path in (*found.settings, *found.git_files, *found.git_settings):
        real = Path(os.path.realpath(path))
        settings = _settings_in(path) if path in found.git_settings else None
        pairs = frozenset((each.key, each.value) for each in settings or ())
        is_frozen = within(real, frozen) or not within(real, roots)
        known[path] = _Known(real, _inode(path), _digest(path), is_frozen, pairs)
    parents = (*found.hook_folders, *(path.parent for path in known))
    real_folders = {folder: Path(os.path.realpath(folder)) for folder in parents}
    folders = {path: _inode(path) for path in frozen if os.path.isdir(path)}
    return _Baseline(roots, [path.resolve() for path in job.hidden], job.frozen, folders, known, real_folders)


class _Sweep:
    def __init__(self, baseline: _Baseline) -> None:
        self._roots = baseline.roots
        # Another run may have made a file before this one began, and set it aside since.
        self._known = {path: old for path, old in baseline.known.items() if not _was_set_aside(path, old)}
        intact = [path for path, inode in baseline.read_only_folders.items() if _inode(path) == inode]
        self._out_of_reach = [*baseline.hidden, *intact]
        self._real_folders = baseline.real_folders
        self._seen: set[Path] = set()

    def run(self) -> None:
        found = StartupFiles()
        with ExitStack() as unlock:
            for root in self._roots:
                found.search(root, unlock=unlock)
            self._check(found)
            found.follow_settings()  # only now, or the program's own settings would choose what is renamed
            self._check(found)

    def _check(self, found: StartupFiles) -> None:
        for path in (*found.settings, *found.git_files, *found.git_settings):
            if path in self._seen or not self._could_be_written(path) or self._is_unchanged(path):
                continue
            self._seen.add(path)
            try:
                if path in found.git_settings:
                    self._check_git_settings(path)
                else:
                    self._check_file(path)
            except OSError as error:
                _say(f"{path} could run commands, and cannot be set aside ({error.strerror}). Read it now.")

    def _could_be_written(self, path: Path) -> bool:
        place = Path(os.path.realpath(path.parent), path.name)
        has_new_link = place.parent != self._real_folders.get(path.parent, path.parent)
        if has_new_link and within(path, self._roots):
            return os.path.lexists(path)
        return os.path.lexists(path) and within(place, self._roots) and not within(place, self._out_of_reach)

    def _is_unchanged(self, path: Path) -> bool:
        old = self._known.get(path)
        return old is not None and old.real == Path(os.path.realpath(path)) and old.digest == _digest(path)

    def _check_file(self, path: Path) -> None:
        old = self._known.get(path)
        if old and old.is_frozen and old.real == Path(os.path.realpath(path)):
            _say(f"{path} was changed from outside while the sandbox ran. Read it if you did not change it.")
        elif not self._is_copy(path):
            self._set_aside(path)

    def _is_copy(self, path: Path) -> bool:
        """Whether it is the project's own file, in another checkout beneath the project."""
        digest = _digest(path)
        originals = [original for original, old in self._known.items() if old.digest == digest]
        names = [each.relative_to(root) for each in originals for root in self._roots if root in each.parents]
        return any(path.parts[-len(name.parts) :] == name.parts for name in names)

    def _check_git_settings(self, path: Path) -> None:
        settings = _settings_in(path)
        if settings is None:
            self._set_aside(path)
            return
        old = self._known[path].settings if path in self._known else frozenset()
        added = [each for each in settings if (each.key, each.value) not in old]
        dropped = [each for each in added if not repositories.is_inert(each, self._roots)]
        if self._is_new_in_projects_repository(path):  # `agent` would open its remotes, with their logins
            dropped += [each for each in added if each.key.startswith("remote.")]
        if dropped:
            kept = [each for each in settings if each not in dropped]
            self._set_aside(path, "".join(map(sandbox.git_setting_text, kept)))

    def _is_new_in_projects_repository(self, path: Path) -> bool:
        folders = [repositories.common_dir_of(repositories.git_dir_of(root)) for root in self._roots]
        return path not in self._known and Path(os.path.realpath(path.parent)) in folders

    def _set_aside(self, path: Path, replacement: str | None = None) -> None:
        place = Path(os.path.realpath(path.parent), path.name)
        if not within(place, self._roots) or within(place, self._out_of_reach):
            place = path  # a link leads there, so the link is renamed
        root = next(root for root in self._roots if place.is_relative_to(root))
        with _parent_of(root, place) as (parent, renamed):
            taken = os.listdir(parent)
            names = (f"{renamed.name}{SUFFIX}{number or ''}" for number in count())
            name = next(name for name in names if name not in taken)
            os.rename(renamed.name, name, src_dir_fd=parent, dst_dir_fd=parent)
            if replacement is not None and renamed == place:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(renamed.name, flags, 0o600, dir_fd=parent), "wb") as file:
                    file.write(os.fsencode(replacement))
        _say(
            f"set aside {renamed} as {name}: it was written while the sandbox ran, and could run commands "
            "outside it. To use it, read it and rename it back."
        )


@contextmanager
def _parent_of(root: Path, path: Path) -> Iterator[tuple[int, Path]]:
    """Opens the folder of a path, or of the first link on the way, and gives that path or link.

    Another sandbox may still be running, and could swap a folder for a link at any moment.
    """
    with ExitStack() as stack:
        parent = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
        stack.callback(os.close, parent)
        reached = root
        for part in path.relative_to(root).parts:
            reached /= part
            if reached == path or stat.S_ISLNK(os.lstat(part, dir_fd=parent).st_mode):
                break
            parent = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            stack.callback(os.close, parent)
        mode = stat.S_IMODE(os.fstat(parent).st_mode)
        if not mode & stat.S_IWUSR:
            os.fchmod(parent, mode | stat.S_IWUSR)
            stack.callback(os.fchmod, parent, mode)
        yield parent, reached


def _was_set_aside(path: Path, old: _Known) -> bool:
    with suppress(OSError):
        names = [name for name in os.listdir(path.parent) if name.startswith(path.name + SUFFIX)]
        return any(_inode(path.parent / name) == old.inode for name in names)
    return False


def _settings_in(path: Path) -> list[sandbox.GitSetting] | None:
    return sandbox.git_settings(file=path) if os.path.isfile(path) else None


def _inode(path: Path) -> int:
    with suppress(OSError):
        return path.lstat().st_ino
    return 0


def _digest(path: Path) -> bytes:
    """Sums up a file, or all the files in a folder."""
    files = []
    if not os.path.islink(path):  # which could lead to the whole disk
        for folder, folders, names in os.walk(path):
            files += [Path(folder, name) for name in names + folders]
    digest = hashlib.sha256()
    for file in (path, *sorted(files)):
        digest.update(repr((str(file.relative_to(path)), _content(file))).encode())
    return digest.digest()


def _content(file: Path) -> object:
    with suppress(OSError):
        status = file.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_COMPARED_BYTES:
            with file.open("rb") as stream:  # one in /proc has no size, and may never end
                return stream.read(status.st_size), bool(status.st_mode & stat.S_IXUSR)
        if stat.S_ISDIR(status.st_mode) and not file.is_symlink():
            return "folder"
        return status.st_ino, status.st_ctime_ns
    return None


def _say(message: str) -> None:
    with suppress(OSError):  # the terminal has gone
        print(f"gatewright: {visible(message)}", file=sys.stderr)
