"""What a sandbox with no network needs in order to reach the egress door, and to be reached.

The forwarder runs on the gateway's own interpreter, loader and libraries, mounted out of the way, so it
works whatever else is in the sandbox. That takes a Linux host, and a sandbox of the same architecture.
"""

import importlib.util
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from msgspec import Struct, to_builtins

from gatewright.sandbox.job import Job, SandboxError

INSIDE = Path("/run/gatewright")
AUTHORITIES = INSIDE / "authorities.pem"
PROXY_PORT = 18080

_PYTHON = INSIDE / "python/bin/python3"
_RUN_PYTHON = (f"{INSIDE}/loader", "--library-path", f"{INSIDE}/lib", str(_PYTHON), "-I", "-S", "-B")
_STANDARD_LIBRARY = Path(os.__file__).parent
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_JAVA_TRUST = INSIDE / "authorities.p12"
# Java reads none of the usual variables, and Maven 3.9 reads Java's own proxy only when it is told to.
_JAVA_OPTIONS = (
    f"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={PROXY_PORT} -Dhttp.nonProxyHosts= "
    f"-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={PROXY_PORT} "
    f"-Djavax.net.ssl.trustStore={_JAVA_TRUST} -Daether.connector.http.useSystemProperties=true"
)
_AUTHORITY_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "AWS_CA_BUNDLE",
    "DENO_CERT",
    "CARGO_HTTP_CAINFO",
)


class Prelude(Struct, frozen=True):
    """One of our scripts, which runs inside and then starts the program."""

    mounts: dict[Path, Path]  # each path inside, and the host's path to show there read-only
    prefix: tuple[str, ...]  # goes before the command
    env: dict[str, str]
    pass_fds: tuple[int, ...]


class Supervision(Struct, frozen=True):
    """A seccomp filter that asks a supervisor outside, to use in place of the usual one where that works."""

    channel: int  # to the supervisor
    install_call: int
    seccomp: str  # in hex


def proxy_variables(
    authorities: Path = AUTHORITIES, proxy: str = f"http://127.0.0.1:{PROXY_PORT}"
) -> dict[str, str]:
    """The variables that send a program's requests to the egress door, and make it trust the door."""
    env = dict.fromkeys(_PROXY_VARIABLES, proxy) | {"NO_PROXY": ""}
    env |= {name.lower(): value for name, value in env.items()}
    return env | dict.fromkeys(_AUTHORITY_VARIABLES, str(authorities)) | {"NODE_USE_ENV_PROXY": "1"}


def forwarding(job: Job, seccomp: bytes, supervision: Supervision | None, cleanup: ExitStack) -> Prelude:
    """Plans the job's connections across the sandbox's wall. `seccomp` is a filter for the program alone."""
    script = INSIDE / "forwarder.py"
    mounts = {script: Path(__file__).with_name("forwarder.py"), **_interpreter()}
    env = {}
    proxies = []
    if job.egress:
        door = INSIDE / "door.sock"
        mounts |= {door: job.egress.socket, AUTHORITIES: job.egress.certificates}
        env = proxy_variables()
        if job.egress.java_trust:
            mounts[_JAVA_TRUST] = job.egress.java_trust
            env["JAVA_TOOL_OPTIONS"] = f"{job.env.get('JAVA_TOOL_OPTIONS', '')} {_JAVA_OPTIONS}".lstrip()
        proxies.append((PROXY_PORT, str(door)))
    forwards = []
    for port, outside in job.forwards.items():
        inside = INSIDE / f"{port}.sock"
        mounts[inside] = outside
        forwards.append((port, str(inside)))
    published = {port: cleanup.enter_context(_listen(port)).fileno() for port in dict.fromkeys(job.published)}
    plan = {
        "proxies": proxies,
        "forwards": forwards,
        "published": list(published.items()),
        "seccomp": seccomp.hex(),
        "supervision": to_builtins(supervision),
    }
    descriptors = list(published.values())
    if supervision:
        descriptors.append(supervision.channel)
    return Prelude(mounts, (*_RUN_PYTHON, str(script), json.dumps(plan)), env, tuple(descriptors))


def job_control(channel: int) -> Prelude:
    """Plans what gives the program its controlling terminal."""
    script = INSIDE / "job_control.py"
    mounts = {script: Path(__file__).with_name("job_control.py"), **_interpreter()}
    return Prelude(mounts, (*_RUN_PYTHON, str(script), str(channel)), {}, (channel,))


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=128)
    except OSError as error:
        raise SandboxError(
            f"cannot publish port {port}: {os.strerror(error.errno or 0)}. Free it, or choose another."
        ) from None


@cache
def _interpreter() -> dict[Path, Path]:
    python = Path(sys.executable).resolve()
    loader = _loader()
    mounts = {
        INSIDE / "loader": loader,
        _PYTHON: python,
        INSIDE / "python" / sys.platlibdir / _STANDARD_LIBRARY.name: _STANDARD_LIBRARY,
    }
    specs = map(importlib.util.find_spec, ("_ctypes", "_socket"))
    for binary in (
        str(python),
        *(spec.origin for spec in specs if spec and spec.origin and spec.has_location),
    ):
        listing = subprocess.run([loader, "--list", binary], capture_output=True, text=True).stdout
        for name, path in re.findall(r"^\s*(.+?) => (/.+) \(0x", listing, re.MULTILINE):
            mounts[INSIDE / "lib" / Path(name).name] = Path(path).resolve()
    for library in python.parent.parent.glob("lib/libpython3*.so.*"):  # some builds name it by its place
        mounts[INSIDE / "python/lib" / library.name] = library.resolve()
    return mounts


def _loader() -> Path:
    maps = Path("/proc/self/maps")
    found = re.search(
        r" (/.*/ld-[^/\n]*\.so[.\d]*)$", maps.read_text() if maps.exists() else "", re.MULTILINE
    )
    if found is None:
        raise SandboxError(
            "a sandbox's network needs Linux and a dynamically linked Python: take `network` out"
        )
    return Path(found[1])
