"""The file system that bubblewrap builds for a job."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from gatewright.sandbox.job import Job, Placement, SandboxError
from gatewright.sandbox.paths import follow, within
from gatewright.sandbox.placeholders import placeholder
from gatewright.sandbox.runtime import Runtime, home_of
from gatewright.sandbox.staging import Overlay, remove_tree

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Named one by one: root can read the rest of /etc without any capability.
_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "timezone", "os-release", "protocols", "services"),
    *("mime.types", "fonts", "terminfo", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "crypto-policies"),
    *("pki/tls/certs/ca-bundle.crt", "pki/tls/cert.pem", "pki/tls/openssl.cnf", "pki/ca-trust/extracted"),
)
SYSTEM_FILES = (*_SYSTEM, *(f"/etc/{name}" for name in _ETC))
_PRIVATE_IN_PROC = ("keys", "key-users", "kpageflags", "kpagecount", "slabinfo", "timer_list", "vmallocinfo")
_SHOWS_HOST = {"--bind", "--ro-bind", "--overlay-src"}


class Layout:
    """Plans a job's mounts.

    Each mount is kept under its real path, and a deeper one is made later, so it wins.
    """

    def __init__(self, job: Job, runtime: Runtime, cleanup: ExitStack) -> None:
        self._job = job
        self._cleanup = cleanup
        self._mounts: dict[Path, list[str]] = {}
        self._own_caches: dict[Path, Path] = {}
        self._links: dict[Path, str] = {}
        self._sealed = [Path("/proc"), Path("/dev")]  # as root, /proc/sys would reach the host's kernel
        self._hidden = [path.resolve() for path in job.hidden]
        self._writable = [path.resolve() for path in (*job.profile.write, *job.stages)]
        self._add_scratch()
        self._add_listed()
        self._show([*map(Path, SYSTEM_FILES), *runtime.files])
        for place, folder in runtime.own_caches.items():
            self._add_own_cache(self._home / place.relative_to(home_of(job)), folder)
        for folder in runtime.caches:
            self._add_cache(folder)
        for path in job.frozen:
            self._freeze(path)
        for path in (*job.hidden, *runtime.hidden):
            self._hide(path)
        if not self._shows_host(cwd := self._reach(job.cwd)):
            self._mounts.setdefault(cwd, ["--dir"])

    def put(self, path: Path, *mount: str) -> None:
        """Add something of the sandbox's own."""
        self._mounts[path] = list(mount)

    def place(self, placement: Placement) -> None:
        """Shows a file or folder at another path."""
        target = placement.target
        if target.is_relative_to(home_of(self._job)):  # the host's links beneath the home are not there
            target = self._home / target.relative_to(home_of(self._job))
        self._links = {link: text for link, text in self._links.items() if not within(link, [target])}
        self.put(target, "--bind" if placement.writable else "--ro-bind", str(placement.source))

    def scratch_folders(self) -> list[Path]:
        """The folders in memory, in which nothing is the host's."""
        return [path for path, mount in self._mounts.items() if mount[-1] == "--tmpfs"]

    def arguments(self) -> list[str]:
        links = {
            path: ["--symlink", text] for path, text in self._links.items() if not self._shows_host(path)
        }
        mounts = links | self._mounts
        for place, folder in self._own_caches.items():
            if not any(within(path, [place]) for path in mounts):
                mounts[place] = ["--bind", str(folder)]
        words = [
            word for path in sorted(mounts, key=lambda p: p.parts) for word in (*mounts[path], str(path))
        ]
        sealed = self._sealed if Path("/") in mounts else [*self._sealed, Path("/")]
        return words + [word for path in sealed for word in ("--remount-ro", str(path))]

    def _add_scratch(self) -> None:
        memory = self._job.profile.limits.memory
        scratch = ["--size", str(memory), "--tmpfs"] if memory else ["--tmpfs"]
        self.put(Path("/proc"), "--proc")
        self.put(Path("/dev"), "--dev")
        for name in _PRIVATE_IN_PROC:
            path = Path("/proc", name)
            if path.exists():
                self.put(path, "--ro-bind", os.devnull)
        for folder in ("/tmp", "/var/tmp", "/dev/shm"):
            self.put(Path(folder), *scratch)
        self._home = self._reach(home_of(self._job))
        if self._job.home:
            self.put(self._home, "--bind", str(self._job.home))
        elif self._home != Path("/") and not within(self._home, self._listed()):
            self.put(self._home, *scratch)

    def _listed(self) -> list[Path]:
        return [*self._writable, *(path.resolve() for path in self._job.profile.read)]

    def _add_listed(self) -> None:
        staged = [path.resolve() for path in self._job.stages]
        for path in self._job.profile.read:
            real = self._reach_listed(path)
            self.put(real, "--ro-bind", str(real))
        for path in self._job.profile.write:
            real = self._reach_listed(path)
            if real in staged:
                raise SandboxError(f"{path} is under both `write` and `stage`: keep one")
            self.put(real, "--bind", str(real))
        for path, keep in self._job.stages.items():
            real = self._reach_listed(path)
            self._add_overlay(Overlay(real, keep))
        for path in self._job.profile.read:
            self._pin_parents(path.resolve())

    def _reach_listed(self, path: Path) -> Path:
        real, links = follow(path)
        if within(real, self._hidden):
            raise SandboxError(f"the profile lists {path}, which no sandbox may see: take it out")
        if within(real, [Path("/proc"), Path("/dev")]):
            raise SandboxError(f"the profile lists {path}, but a sandbox has its own /proc and /dev")
        for link in links:
            if within(link, self._writable) and not within(
                real, [w for w in self._writable if w in link.parents]
            ):
                raise SandboxError(
                    f"{link} is a link that the sandbox could change: list {real} in its place"
                )
        return self._reach(path)

    def _reach(self, path: Path) -> Path:
        real, links = follow(path)
        self._links |= links
        return real

    def _show(self, paths: Iterable[Path]) -> None:
        for real in sorted(self._reach(path) for path in paths if os.path.exists(path)):
            if not self._shows_host(real) and not within(real, self._hidden):
                self.put(real, "--ro-bind", str(real))

    def _add_own_cache(self, place: Path, folder: Path) -> None:
        """Keeps what is written at a place in the home, unless something of the user's is shown there.

        A run could leave a link where the next one mounts, so nothing is ever mounted beneath it.
        """
        if not self._shows_host(place):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._own_caches[place] = folder

    def _add_cache(self, folder: Path) -> None:
        """Shows a cache folder with its writes discarded.

        What the program adds is thrown away, so it cannot poison the user's next run.
        """
        if not folder.is_dir() or within(real := self._reach(folder), [*self._writable, *self._hidden]):
            return
        if self._job.toolchains and not self._job.profile.limits.memory:
            # In memory, which works on any file system and leaves nothing behind after a kill.
            if not self._shows_host(real):
                self.put(real, "--overlay-src", str(real), "--tmp-overlay")
            return
        self._job.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep = Path(tempfile.mkdtemp(prefix="overlay-", dir=self._job.cache))
        self._cleanup.callback(remove_tree, keep)
        self._add_overlay(Overlay(real, keep))

    def _add_overlay(self, overlay: Overlay) -> None:
        ways = map(follow, (*self._job.frozen, *self._job.hidden))
        guarded = [path for real, links in ways for path in (real, *links) if within(path, [overlay.folder])]
        layers = map(str, overlay.prepare(guarded))
        self.put(overlay.folder, "--overlay-src", str(overlay.folder), "--overlay", *layers)

    def _freeze(self, path: Path) -> None:
        real = self._guard(path)
        for beneath, mount in self._mounts.items():
            if mount == ["--bind", str(beneath)] and within(beneath, [real]):
                mount[0] = "--ro-bind"
        if self._shows_host(real) and self._kind(real) != "--ro-bind" and os.path.exists(real):
            self.put(real, "--ro-bind", str(real))

    def _hide(self, path: Path) -> None:
        real = self._guard(path)
        if not self._shows_host(real) or not os.path.exists(real):
            return
        self._mounts = {place: mount for place, mount in self._mounts.items() if not within(place, [real])}
        if real.is_dir():
            self.put(real, "--tmpfs")
            self._sealed = [*(place for place in self._sealed if not within(place, [real])), real]
        else:
            self.put(real, "--ro-bind", os.devnull)

    def _guard(self, path: Path) -> Path:
        """Keep the name from being given to something else. Returns the place to mount on."""
        real, links = follow(path)
        for link in links:
            if self._writes_host(link):  # nothing can be mounted on a link, so its folder is frozen
                if link.parent in self._writable:
                    raise SandboxError(
                        f"{link} must not change, but it is a link in a writable folder: "
                        "make it a plain file or folder, or list a narrower folder under `write`"
                    )
                self._freeze(link.parent)
        if self._writes_host(real):
            real = self._cleanup.enter_context(placeholder(real))
            self._pin_parents(real)
        return real

    def _pin_parents(self, path: Path) -> None:
        """Makes the path's writable parents mount points, which cannot be renamed."""
        for parent in path.parents:
            if self._writes_host(parent):
                self.put(parent, "--bind", str(parent))

    def _nearest(self, path: Path) -> tuple[Path, list[str]]:
        places = (place for place in (path, *path.parents) if place in self._mounts)
        return next(((place, self._mounts[place]) for place in places), (path, [""]))

    def _kind(self, path: Path) -> str:
        """How the host's own file of that name is shown, if it is."""
        place, mount = self._nearest(path)
        return mount[0] if mount[1:2] == [str(place)] else ""

    def _shows_host(self, path: Path) -> bool:
        return self._kind(path) in _SHOWS_HOST

    def _writes_host(self, path: Path) -> bool:
        return self._kind(path) == "--bind"
