"""Find the outside programs that tests drive. A missing one skips the test, but fails it in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]

# Pinned copies come first. Give this to child processes too: an npm program finds `node` through it.
SEARCH_PATH = os.pathsep.join(
    [
        str(Path(sys.executable).parent),
        str(CHECKOUT / ".tools/npm/node_modules/.bin"),
        str(CHECKOUT / ".tools/node/bin"),
        str(CHECKOUT / ".tools/opa/bin"),
        os.environ.get("PATH", os.defpath),
        str(CHECKOUT / ".tools/manifests/bin"),
        str(CHECKOUT / ".tools/kubernetes-validate/bin"),  # last, since it has a Python of its own
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),  # Debian's is on no PATH
    ]
)

_MANIFESTS = "run `micromamba create -p .tools/manifests -c conda-forge docker-compose kustomize`"
INSTALL_HINTS = {
    "bwrap": "install the `bubblewrap` package (Linux only)",
    "chromium": "install the `chromium` package",
    "componentize-py": "run `make install`",
    "conformance": "install Node 22.19 or later, then run `make programs`",
    "curl": "install it with your system's package manager",
    "docker-compose": _MANIFESTS,
    "git": "install it with your system's package manager",
    "go": "install the `golang-go` and `golang-golang-x-mod-dev` packages",
    "initdb": "install the `postgresql` package",
    "ip": "install the `iproute2` package (Linux only)",
    "iptables-restore": "install the `iptables` package (Linux only)",
    "kubernetes-validate": "run `make programs`",
    "kustomize": _MANIFESTS,
    "mcp-inspector": "install Node 22.19 or later, then run `make programs`",
    "mcp-server-fetch": "run `make install`",
    "mcp-server-filesystem": "install Node 22.19 or later, then run `make programs`",
    "mcp-server-git": "run `make install`",
    "nsenter": "install the `util-linux` package (Linux only)",
    "opa": "run `micromamba create --prefix .tools/opa --channel conda-forge opa`",
    "node": "install Node 22.19 or later",
    "npx": "install Node 22.19 or later",
    "openssl": "install it with your system's package manager",
    "podman": "install the `podman`, `runc` and `uidmap` packages (Linux only)",
    "strace": "install it with your system's package manager (Linux only)",
    "unshare": "install the `util-linux` package (Linux only)",
    "uvx": "run `make install`",
}


def require(name: str) -> str:
    """Return the program's path, or end the test with a hint on how to install it."""
    hint = INSTALL_HINTS[name]  # looked up first, so that no program is required without one
    path = shutil.which(name, path=SEARCH_PATH)
    if path is None:
        end_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end_test(f"{name} is missing: {hint}")
    return path


def require_folder(folder: Path, program: str) -> None:
    """The same, for a library that is installed with a program."""
    if not folder.is_dir():
        end_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end_test(f"{folder} is missing: {INSTALL_HINTS[program]}")
