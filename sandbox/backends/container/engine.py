"""podman or docker, and what it can do on this machine."""

import functools
import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from gatewright.sandbox.job import SandboxError

_PATIENCE = 120  # seconds; some storage drivers copy the whole image for each container


class Engine(Struct, frozen=True):
    program: str
    podman: bool
    rootless: bool
    local: bool  # podman on this machine: a container's process can be reached before it starts
    controllers: frozenset[str]  # of cgroups
    seccomp_profile: Path | None


def find() -> Engine:
    program = shutil.which("podman") or shutil.which("docker")
    if program is None:
        raise SandboxError("neither podman nor docker is on the PATH: install one")
    return _examine(program)


def ask(program: str, *arguments: str, fix: str, env: Mapping[str, str] | None = None) -> str:
    """The output of one of the engine's commands. `fix` is what to try if it fails."""
    try:
        done = subprocess.run(
            [program, *arguments], env=env, input=b"", capture_output=True, timeout=_PATIENCE
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        said = "no answer" if isinstance(error, subprocess.TimeoutExpired) else str(error)
    else:
        if done.returncode == 0:
            return done.stdout.decode(errors="replace")
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise SandboxError(f"{fix} ({Path(program).name} said: {said})")


@functools.cache
def _examine(program: str) -> Engine:
    fix = f"the container engine does not work: see to it that `{Path(program).name} info` does"
    try:
        info = json.loads(ask(program, "info", "--format", "{{json .}}", fix=fix))
        # `docker` is often podman under another name.
        return _podman(program, info["host"]) if "host" in info else _docker(program, info)
    except (ValueError, KeyError, TypeError):
        raise SandboxError(fix) from None


def _podman(program: str, host: dict[str, Any]) -> Engine:
    security = host["security"]
    _require_seccomp(security["seccompEnabled"] and security.get("seccompProfilePath") != "unconfined")
    local = sys.platform == "linux" and not host["serviceIsRemote"]
    profile = Path(security.get("seccompProfilePath") or "/usr/share/containers/seccomp.json")
    return Engine(
        program,
        podman=True,
        rootless=security["rootless"],
        local=local,
        controllers=frozenset(host.get("cgroupControllers") or ()),
        seccomp_profile=profile if local else None,
    )


def _docker(program: str, info: dict[str, Any]) -> Engine:
    options = info["SecurityOptions"]
    _require_seccomp(any(each.startswith("name=seccomp") and "unconfined" not in each for each in options))
    limits = {"memory": info["MemoryLimit"], "pids": info["PidsLimit"]}
    return Engine(
        program,
        podman=False,
        rootless="name=rootless" in options,
        local=False,
        controllers=frozenset(name for name, works in limits.items() if works),
        seccomp_profile=None,
    )


def _require_seccomp(enabled: bool) -> None:
    if not enabled:
        raise SandboxError("the container engine filters no system calls: turn seccomp on in its settings")
