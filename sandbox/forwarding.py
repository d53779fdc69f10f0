"""What a sandbox with no network needs in order to reach the egress door.

The forwarder runs on the gateway's own interpreter, loader and libraries, mounted out of the way, so it
works whatever else is in the sandbox. That takes a Linux host, and a sandbox of the same architecture.
"""

import importlib.util
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

from msgspec import Struct

from gatewright.sandbox.job import Egress, SandboxError

INSIDE = Path("/run/gatewright")
PROXY_PORT = 18080

_PYTHON = INSIDE / "python/bin/python3"
_STANDARD_LIBRARY = Path(os.__file__).parent
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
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


class Forwarding(Struct, frozen=True):
    mounts: dict[Path, Path]  # each path inside, and the host's path to show there read-only
    prefix: tuple[str, ...]  # goes before the command
    env: dict[str, str]


def forwarding(egress: Egress, seccomp: bytes = b"") -> Forwarding:
    """Plans what a sandbox needs to reach the egress proxy. `seccomp` is a filter for the program alone."""
    door = INSIDE / "door.sock"
    authorities = INSIDE / "authorities.pem"
    script = INSIDE / "forwarder.py"
    mounts = {door: egress.socket, authorities: egress.certificates, **_interpreter()}
    mounts[script] = Path(__file__).with_name("forwarder.py")
    python = (INSIDE / "loader", "--library-path", INSIDE / "lib", _PYTHON, "-I", "-S", "-B")
    env = dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{PROXY_PORT}") | {"NO_PROXY": ""}
    env |= {name.lower(): value for name, value in env.items()}
    env |= dict.fromkeys(_AUTHORITY_VARIABLES, str(authorities)) | {"NODE_USE_ENV_PROXY": "1"}
    return Forwarding(mounts, tuple(map(str, (*python, script, PROXY_PORT, door, seccomp.hex()))), env)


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
