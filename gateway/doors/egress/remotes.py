"""Reads a project's git remotes. A confined program cannot change them."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from gatewright.errors import UsageError
from gatewright.gateway.confinement import repositories
from gatewright.gateway.doors.egress.calls import PORTS
from gatewright.gateway.doors.egress.hosts import Target, canonical
from gatewright.gateway.doors.egress.sources import Source, SshRemote

GIT_SECONDS = 10
SSH_PORT = 22

_SCP_FORM = re.compile(r"(?P<destination>(?:[^@/:]+@)?(?P<host>[^@/:]+)):(?P<path>(?!//|:).+)")
_LISTED = re.compile(r"^(?P<name>[^\t]+)\t(?P<url>.+) \((?P<way>fetch|push)\)", re.MULTILINE)


class Remotes:
    """`env` has git inside use HTTPS for a remote that is reached by ssh. Raises `UsageError`."""

    def __init__(self, project: Path, environ: Mapping[str, str]) -> None:
        self._project = project
        self._environ = outside_environment(project, environ)
        self.sources: list[Source] = []
        self.env: dict[str, str] = {}
        self.credential_settings: tuple[tuple[str, str], ...] = ()
        if self._has_own_repository():
            self._read()

    def _has_own_repository(self) -> bool:
        """Not one above it, nor one that an earlier run has pointed `.git` at, to be given its remotes."""
        top = self._project.resolve()
        if not os.path.exists(top / ".git"):
            return False
        return repositories.git_dir_of(top).is_relative_to(top) or bool(repositories.outside_git_dir(top))

    def _read(self) -> None:
        entries = (entry.partition("\n") for entry in self._git("config", "--list", "-z").split("\0"))
        settings = [(key, value if has_value else "true") for key, has_value, value in entries]
        self.credential_settings = tuple(each for each in settings if each[0].startswith("credential."))
        config = dict(settings)
        ssh = (
            self._environ.get("GIT_SSH_COMMAND")
            or config.get("core.sshcommand")
            or shlex.quote(self._environ.get("GIT_SSH", "ssh"))
        )
        rewrites = []
        for listed in _LISTED.finditer(self._git("remote", "--verbose")):
            source = _source(listed["url"], ssh)
            if source is None:
                continue
            self.sources.append(source)
            # The listing has been through the user's own `insteadOf`, which may not be there inside.
            written = config.get(f"remote.{listed['name']}.url", listed["url"])
            key = "insteadOf"
            if listed["way"] == "push":
                key = "pushInsteadOf"
                if f"remote.{listed['name']}.pushurl" in config:
                    key = "insteadOf"
                    written = config[f"remote.{listed['name']}.pushurl"]
            if source.ssh or written != listed["url"]:
                rewrites.append(f"url.{source.scheme}://{source.target}{source.path}.{key}={written}")
        if rewrites:
            # Not GIT_CONFIG_KEY_n: some clients keep names with KEY in them from their shells.
            quoted = ("'" + each.replace("'", "'\\''") + "'" for each in dict.fromkeys(rewrites))
            self.env["GIT_CONFIG_PARAMETERS"] = " ".join(quoted)

    def _git(self, *arguments: str) -> str:
        """Empty if there is no git, or no repository."""
        git = shutil.which("git", path=self._environ["PATH"])
        if git is None:
            return ""
        try:
            done = subprocess.run(
                [git, "-C", self._project, *arguments],
                env=self._environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=GIT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"git did not list the remotes within {GIT_SECONDS} seconds") from None
        return done.stdout.decode(errors="replace")


def outside_environment(project: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """For git and ssh outside the sandbox: they find no program that the agent wrote, and never prompt."""
    folders = [Path(folder) for folder in environ.get("PATH", os.defpath).split(os.pathsep)]
    safe = [str(f) for f in folders if f.is_absolute() and not _is_within(f, project)]
    return {
        **environ,
        "PATH": os.pathsep.join(safe) or os.defpath,
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GCM_INTERACTIVE": "never",
    }


def _is_within(folder: Path, project: Path) -> bool:
    return folder.is_relative_to(project) or folder.resolve().is_relative_to(project.resolve())


def _source(url: str, ssh: str) -> Source | None:
    """None for a remote that is a folder, or that has a transport of its own."""
    with suppress(ValueError):
        short = _SCP_FORM.fullmatch(url)
        if short:
            return _over_ssh(short["host"], SshRemote(ssh, short["destination"], None, short["path"]))
        parts = urlsplit(url)
        host = parts.hostname or ""
        if parts.scheme in PORTS:
            target = Target(canonical(host), parts.port or PORTS[parts.scheme])
            return Source("git", parts.scheme, target, parts.path.rstrip("/"))
        if parts.scheme in ("ssh", "git+ssh"):
            destination = f"{unquote(parts.username)}@{host}" if parts.username else host
            path = re.sub("^/~", "~", unquote(parts.path))
            return _over_ssh(host, SshRemote(ssh, destination, parts.port, path))
    return None


def _over_ssh(host: str, remote: SshRemote) -> Source | None:
    if remote.destination.startswith("-") or remote.path.startswith("-"):
        return None
    target = Target(canonical(host), remote.port or SSH_PORT)
    return Source("git", "https", target, "/" + quote(remote.path.strip("/")), ssh=remote)
