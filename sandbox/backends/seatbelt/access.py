"""Decides what a job may read and write, and says it in sandbox-runtime's terms.

The library lets a program read whatever is not denied. So every folder at the root is denied, and what the
job needs is allowed again beneath.
"""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct

from gatewright.sandbox.backends.bubblewrap.layout import SYSTEM_FILES
from gatewright.sandbox.backends.seatbelt import library
from gatewright.sandbox.job import Job
from gatewright.sandbox.paths import follow, within
from gatewright.sandbox.placeholders import placeholder
from gatewright.sandbox.runtime import Runtime

_LINUX = (*SYSTEM_FILES, "/proc", "/dev", "/etc/passwd", "/etc/group", "/etc/hosts")
# /System is named in parts, since /System/Volumes/Data is the whole disk under another name.
_MACOS = (
    *("/usr", "/bin", "/sbin", "/dev", "/nix/store", "/Applications/Xcode.app"),
    *(f"/System/{name}" for name in ("Library", "Cryptexes", "iOSSupport", "Volumes/Preboot/Cryptexes")),
    *(f"/Library/{name}" for name in ("Apple", "Developer", "Frameworks", "Java", "Perl", "Ruby")),
    *(f"/opt/homebrew/{name}" for name in ("bin", "sbin", "lib", "include", "share", "opt", "Cellar")),
    *(f"/opt/homebrew/etc/{name}" for name in ("ca-certificates", "openssl@3", "gitconfig")),
    *(f"/private/etc/{name}" for name in ("ssl", "localtime", "hosts", "passwd", "protocols", "services")),
    *(f"/private/etc/{name}" for name in ("profile", "bashrc", "zshenv", "zprofile", "zshrc")),
    *(f"/private/var/{name}" for name in ("select", "db/timezone", "db/dyld", "db/xcode_select_link")),
    "/Library/Preferences/com.apple.dt.Xcode.plist",  # git asks whether the licence was accepted
)
_SHARED_FOLDER = ("/tmp/claude", "/private/tmp/claude")

SHARED_FOLDER_CLOSED = {"files": [{"path": path, "mode": "deny"} for path in _SHARED_FOLDER]}
"""The library opens this folder to every sandbox. Only a rule for credentials overrides that."""


class Scratch(Struct, frozen=True):
    """The folder that is made for one start, and removed after it."""

    root: Path

    @property
    def own(self) -> Path:
        """Read-only inside."""
        return self.root / "own"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def temporary(self) -> Path:
        return self.root / "tmp"


class Access(Struct, frozen=True):
    """Real paths, with no link in them."""

    readable: list[Path]
    writable: list[Path]
    frozen: list[Path]  # beneath writable ones
    hidden: list[Path]  # beneath readable ones
    links: dict[Path, str]  # those outside the readable paths that lead to them, each with its text
    caches: dict[Path, Path]  # each place in the user's home, and the sandbox's own folder for it


def flaw(job: Job, makers: list[Path]) -> str | None:
    """What Seatbelt's rules could not express. `makers` are the programs that make the sandbox."""
    writable = _writable(job)
    for program in makers:
        real, links = follow(program)
        if any(within(path, writable) for path in (real, *links)):
            return f"{program} makes the sandbox, and the program could change it: install it elsewhere"
    read_only = _read_only(job)
    for path in read_only:
        if within(path, writable) and any(path in inner.parents for inner in writable):
            return f"{path} is read-only between two writable folders: list it under `write`, or list less"
    shown = [*writable, *read_only]
    for path in _real(job.hidden):
        if within(path, shown) and any(within(inner, [path]) for inner in shown):
            return f"it cannot show part of {path} and hide the rest: list no folder that holds it"
    return None


def plan(job: Job, found: Runtime, scratch: Scratch) -> Access:
    system = _MACOS if library.on_macos() else _LINUX
    wanted = [*map(Path, system), *found.files, library.folder() / "vendor/seccomp"]
    hidden = _real((*job.hidden, *found.hidden))
    needed = [path for path in wanted if os.path.exists(path) and not within(path.resolve(), hidden)]
    read_only = [*_read_only(job), scratch.own]
    caches = _own_caches(found, unless_in=_outermost(hidden, beneath=[*_writable(job), *read_only]))
    writable = _outermost([*_writable(job), *caches.values(), scratch.home, scratch.temporary])
    readable = _outermost([*_real(needed), *read_only, *writable])
    links: dict[Path, str] = {}
    for path in (*needed, *job.profile.read, *job.profile.write, job.cwd):
        links |= follow(path)[1]
    frozen = [*read_only, *_real(job.frozen), *hidden]
    return Access(
        readable,
        writable,
        frozen=_outermost(frozen, beneath=writable),
        hidden=_outermost(hidden, beneath=readable),
        links={link: text for link, text in links.items() if not within(link, readable)},
        caches=caches,
    )


def rules(access: Access, cwd: Path, cleanup: ExitStack) -> dict[str, list[object]]:
    """The `filesystem` part of the library's configuration."""
    top = [path for path in Path("/").iterdir() if not path.is_symlink()]
    denied = [*(path for path in top if path not in access.readable), *access.hidden]
    if Path("/") in access.readable:
        denied = list(access.hidden)
    allowed = _literal(access.readable)
    frozen = access.frozen
    if library.on_macos():
        # A link at the root is not denied, and to name /tmp or /var would open all that they lead to.
        allowed += _literal(link for link in access.links if link.parent != Path("/"))
        allowed += _folder_alone(cwd.resolve())
    else:
        # There a read-only folder is mounted over the writable ones in it, unless these are denied first.
        denied += [path for path in access.writable if path not in access.readable and path.is_dir()]
        # The library would hold a missing name with an empty file, which a client would fail to parse.
        frozen = [cleanup.enter_context(placeholder(path)) for path in frozen]
    return {
        "denyRead": _literal(denied),
        "allowRead": allowed,
        "allowWrite": _literal(access.writable),
        "denyWrite": [*_literal(frozen), *_SHARED_FOLDER],
    }


def _own_caches(found: Runtime, unless_in: list[Path]) -> dict[Path, Path]:
    """With no overlays, the user's caches stay closed, and these keep a project's downloads."""
    caches = {}
    for place, folder in found.own_caches.items():
        if not within(folder.resolve(), unless_in):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            caches[place] = folder.resolve()
    return caches


def _folder_alone(folder: Path) -> list[object]:
    """A pattern for a folder and nothing in it. `getcwd` has to open the working folder."""
    found = re.fullmatch(r"([^*?\[\]]+)([A-Za-z0-9])([^*?\[\]A-Za-z0-9]*)", str(folder))
    return [f"{found[1]}[{found[2]}]{found[3]}"] if found else []


def _writable(job: Job) -> list[Path]:
    frozen = _real(job.frozen)
    return [path for path in _listed_as_writable(job) if not within(path, frozen)]


def _read_only(job: Job) -> list[Path]:
    writable = _writable(job)
    listed = _real((*job.profile.read, *(placement.source for placement in job.placed)))
    return [path for path in (*listed, *_listed_as_writable(job)) if path not in writable]


def _listed_as_writable(job: Job) -> list[Path]:
    placed = [placement.source for placement in job.placed if placement.writable]
    return _real((*job.profile.write, *placed, *filter(None, [job.home])))


def _real(paths: Iterable[Path]) -> list[Path]:
    return [path.resolve() for path in paths]


def _outermost(paths: Iterable[Path], beneath: Iterable[Path] = (Path("/"),)) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(paths):
        if within(path, beneath) and not within(path, kept[-1:]):
            kept.append(path)
    return kept


def _literal(paths: Iterable[Path]) -> list[object]:
    """A plain string would be read as a pattern."""
    return [{"path": str(path), "literal": True} for path in paths]
