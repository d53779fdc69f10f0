"""The options that make a container a sandbox. Each is spelled out, since settings can change a default."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gatewright.sandbox.backends.container import seccomp
from gatewright.sandbox.backends.container.engine import Engine
from gatewright.sandbox.job import SandboxError
from gatewright.sandbox.profile import Limits

_EVERY_ENGINE = (
    "--interactive",
    "--pull=never",
    "--network=none",
    "--read-only",
    "--cap-drop=all",
    "--security-opt=no-new-privileges",
    "--ipc=private",
    "--cgroupns=private",
    "--hostname=sandbox",
    "--entrypoint=",  # the command is what runs
    "--no-healthcheck",
    "--log-driver=none",  # or every result would be kept in the engine's log
)
_PODMAN = (
    "--pid=private",
    "--uts=private",
    "--userns=host",  # rootless, that is podman's own namespace, whose root is the user
    "--unsetenv-all",
    "--http-proxy=false",
    "--image-volume=ignore",
    "--read-only-tmpfs=false",
    "--systemd=false",
    "--no-hosts",
)
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_MAX_LINE_LENGTH = 8000  # characters, well within the 64 KiB that the engines read of a line


def hardening(engine: Engine, scratch: Path) -> Iterator[str]:
    yield from _EVERY_ENGINE
    yield "--user=0:0" if engine.rootless else f"--user={os.getuid()}:{os.getgid()}"
    if engine.podman:
        yield from _PODMAN
        yield from ["--env-host=false"] if engine.local else []
    if engine.seccomp_profile:
        (scratch / "seccomp.json").write_text(seccomp.tightened(engine.seccomp_profile))
        yield f"--security-opt=seccomp={scratch / 'seccomp.json'}"


def limits(engine: Engine, wanted: Limits) -> Iterator[str]:
    yield "--ulimit=core=0"
    if wanted.memory is not None and "memory" in engine.controllers:
        yield from (f"--memory={wanted.memory}", f"--memory-swap={wanted.memory}")
    if wanted.processes is not None:
        yield f"--pids-limit={wanted.processes}"


def variables(engine: Engine, env: Mapping[str, str], scratch: Path) -> tuple[list[str], dict[str, str]]:
    """Passes the job's variables to the engine.

    The options, and the environment to run the engine in. No value is on its command line.

    They go in a file, where they cannot steer the engine. Those that a line cannot hold go by name.
    """
    outer = dict(os.environ)
    lines = []
    options = [f"--env-file={scratch / 'env'}"]
    for name, value in env.items():
        if not name.isprintable() or not name or set(name) & set("=*# "):
            raise SandboxError(f"a container cannot be given a variable named {name!r}: rename it")
        if value.isprintable() and len(value) < _MAX_LINE_LENGTH:
            lines.append(f"{name}={value}\n")
        else:
            outer[name] = value
            options.append(f"--env={name}")
    # docker adds the proxies in its own settings, except those that are named and have no value.
    for name in () if engine.podman else (*_PROXIES, *map(str.upper, _PROXIES)):
        if name not in env:
            outer.pop(name, None)
            options.append(f"--env={name}")
    (scratch / "env").write_text("".join(lines), encoding="utf-8")
    return options, outer
