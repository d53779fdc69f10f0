"""What a back end is given, and what it gives back."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from gatewright.errors import GatewrightError
from gatewright.sandbox.profile import Profile


class SandboxError(GatewrightError):
    """The sandbox cannot be set up. The message names the fix."""


class Egress(Struct, frozen=True):
    """The proxy that is a sandbox's only way to the network."""

    socket: Path  # of an HTTP proxy
    certificates: Path  # the authorities to trust, in PEM, and no key
    java_trust: Path | None = None  # the same, as a PKCS #12 trust store


class Placement(Struct, frozen=True):
    """A file or folder of the host's, shown at another path inside."""

    source: Path
    target: Path
    writable: bool = False


class Job(Struct, frozen=True):
    """One command to confine, with its profile and surroundings."""

    profile: Profile
    command: tuple[str, ...]
    cwd: Path  # the program starts here, and sees what is in it only if the profile says so
    env: Mapping[str, str]  # all that it gets of the caller's, with placeholders for secrets
    cache: Path  # private, and kept between jobs
    egress: Egress | None = None
    hidden: tuple[Path, ...] = ()  # not there, even beneath a listed folder
    frozen: tuple[Path, ...] = ()  # read-only, even beneath a writable folder
    stages: Mapping[Path, Path] = {}  # for each staged folder, a folder that keeps its changes
    home: Path | None = None  # a folder to show, writable, in place of the user's home
    programs: tuple[tuple[str, ...], ...] = ()  # commands that it will start, whose files are shown too
    placed: tuple[Placement, ...] = ()
    forwards: Mapping[int, Path] = {}  # loopback ports inside, each carried to a Unix socket outside
    published: tuple[int, ...] = ()  # loopback ports outside, each carried to the same port inside
    search_path: str | None = None  # the user's PATH, if it is not this process's
    toolchains: bool = False  # whether it has the programs on the user's PATH, and not only its own
    # Set if stdout is a pseudo-terminal made for the job: the channel that `job_control.py` describes.
    job_control: int | None = None


class Launch(Struct, frozen=True):
    """The command line that starts a job in its sandbox.

    Start this, with exactly this environment. Its stdio and exit status are the program's.
    """

    command: tuple[str, ...]
    env: Mapping[str, str] = {}
    pass_fds: tuple[int, ...] = ()


class Backend(Protocol):
    """What each module of `sandbox.backends` offers."""

    def why_unavailable(self) -> str | None:
        """Why this machine cannot run this back end, and the fix. None if it can."""

    def why_unsuitable(self, job: Job) -> str | None:
        """The part of the job that this back end could not enforce. None if there is none."""

    def launch(self, job: Job) -> AbstractContextManager[Launch]:
        """Sets up a sandbox for one start. Leaving the context ends whatever is left of it."""
