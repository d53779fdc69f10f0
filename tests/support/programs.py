"""The outside programs that tests drive, and the pytest plugin that hides each until a test declares it.

A test finds only the virtual environment's programs and those in `BASE`. `require(NAME)` adds one, until the
test ends. So an undeclared use fails on every machine, while a declared program that is missing skips the
test, or fails it in CI.

One place is not covered: a script inside a bubblewrap sandbox sees all of /usr.
"""

import os
import py_compile
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support import undeclared

CHECKOUT = Path(__file__).parents[2]

BASE = """
    awk basename bash cat chmod chown cmp cp cut date dd dirname echo env false find grep head id ln ls mkdir
    mkfifo mv printf realpath rm rmdir sed sh sleep sort tail tee test touch tr true uname wc xargs
""".split()  # noqa: SIM905
"""Bash and some POSIX utilities, which even the smallest Linux or macOS has."""

_MANIFESTS = "run `micromamba create -p .tools/manifests -c conda-forge docker-compose kustomize`"
_NODE = "install Node 22.19 or later"
_NPM = f"{_NODE}, then run `make programs`"
_PACKAGE = "install it with your system's package manager"
_UTIL_LINUX = "install the `util-linux` package (Linux only)"
INSTALL_HINTS = {
    "bwrap": "install the `bubblewrap` package (Linux only)",
    "chromium": "install the `chromium` package",
    "claude": _NPM,
    "codex": _NPM,
    "componentize-py": "run `make install`",
    "conformance": _NPM,
    "copilot": _NPM,
    "curl": _PACKAGE,
    "docker-compose": _MANIFESTS,
    "gemini": _NPM,
    "git": _PACKAGE,
    "go": "install the `golang-go` and `golang-golang-x-mod-dev` packages",
    "initdb": "install the `postgresql` package",
    "ip": "install the `iproute2` package (Linux only)",
    "ip6tables-restore": "install the `iptables` package (Linux only)",
    "iptables-restore": "install the `iptables` package (Linux only)",
    "kubernetes-validate": "run `make programs`",
    "kustomize": _MANIFESTS,
    "ldconfig": "it comes with glibc (Linux only)",
    "ldd": "it comes with glibc (Linux only)",
    "mcp-inspector": _NPM,
    "mcp-server-fetch": "run `make install`",
    "mcp-server-filesystem": _NPM,
    "mcp-server-git": "run `make install`",
    "mount": "install the `mount` package (Linux only)",
    "node": _NODE,
    "npm": _NODE,
    "npx": _NODE,
    "nsenter": _UTIL_LINUX,
    "opa": "run `micromamba create --prefix .tools/opa --channel conda-forge opa`",
    "opencode": _NPM,
    "openssl": _PACKAGE,
    "podman": "install the `podman`, `runc` and `uidmap` packages (Linux only)",
    "postgres": "install the `postgresql` package",
    "prlimit": _UTIL_LINUX,
    "python3": "install your system's own Python, as /usr/bin/python3",
    "setsid": _UTIL_LINUX,
    "rg": "install the `ripgrep` package",
    "socat": _PACKAGE,
    "srt": _NPM,
    "strace": f"{_PACKAGE} (Linux only)",
    "unshare": _UTIL_LINUX,
    "uvx": "run `make install`",
}
# What a program cannot do without, and so is declared with it.
_COMPANIONS = {
    "bwrap": ["prlimit", "python3"],  # for a profile's limits, and for scripts inside
    "codex": ["node"],
    "conformance": ["node"],
    "copilot": ["node"],
    "gemini": ["node"],
    "iptables-restore": ["ip6tables-restore"],
    "mcp-inspector": ["node"],
    "mcp-server-filesystem": ["node"],
    "mcp-server-git": ["git"],
    "npm": ["node"],
    "npx": ["npm"],
    "srt": ["node", "bwrap", "rg", "socat"],
    "uvx": ["python3"],
}

_VENV = str(Path(sys.executable).parent)
_NODE_MODULES = CHECKOUT / ".tools/npm/node_modules"
# Pinned copies come first.
INSTALLED = os.pathsep.join(
    [
        _VENV,
        # Without their install scripts, these two are only in the package for the platform.
        *map(str, sorted(_NODE_MODULES.glob("@anthropic-ai/claude-code-*"))),
        *map(str, sorted(_NODE_MODULES.glob("opencode-*-*/bin"))),
        str(_NODE_MODULES / ".bin"),
        str(CHECKOUT / ".tools/node/bin"),
        str(CHECKOUT / ".tools/opa/bin"),
        os.environ.get("PATH", os.defpath),
        "/usr/sbin",
        "/sbin",
        str(CHECKOUT / ".tools/manifests/bin"),
        str(CHECKOUT / ".tools/kubernetes-validate/bin"),  # last, since it has a Python of its own
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),  # Debian's is on no PATH
    ]
)

_scratch = tempfile.TemporaryDirectory(prefix="gw-programs-")
_DECLARED = Path(_scratch.name).resolve() / "bin"
_DECLARED.mkdir()
SEARCH_PATH = os.pathsep.join([_VENV, str(_DECLARED)])
"""The PATH of every test."""

_by_test: list[str] = []
_by_shared_fixture: dict[str, list[str]] = {}


def require(name: str) -> str:
    """Put a program on the test's PATH and return where it is, or end the test with a hint on installing it.

    What a fixture declares holds for each test that uses the fixture.
    """
    if name in BASE:
        return os.readlink(_DECLARED / name)
    hint = INSTALL_HINTS[name]  # looked up first, so that no program is required without one
    path = _find(name)
    if path is None:
        _end_test(f"{name} is missing: {hint}")
    for companion in _COMPANIONS.get(name, []):
        require(companion)
    if not (_DECLARED / name).is_symlink():
        (_DECLARED / name).symlink_to(path)
    _by_test.append(name)
    return path


def require_folder(folder: Path, program: str) -> None:
    """The same, for a library that is installed with a program."""
    if not folder.is_dir():
        _end_test(f"{folder} is missing: {INSTALL_HINTS[program]}")


def _end_test(reason: str) -> None:
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def _find(name: str) -> str | None:
    """Not by `shutil.which`, from which undeclared programs are hidden."""
    folders = os.defpath if name == "python3" else INSTALLED
    for folder in folders.split(os.pathsep):
        path = Path(folder, name)
        if os.path.isfile(path) and path.stat().st_mode & 0o111:
            return str(path.absolute())
    return None


@pytest.fixture(scope="session", autouse=True)
def _only_declared_programs():
    for name in BASE:
        path = shutil.which(name, path=os.defpath) or shutil.which(name)
        assert path, f"{name} is missing, and the tests take it for granted"
        (_DECLARED / name).symlink_to(path)
    startup = _DECLARED.parent
    startup.chmod(0o755)  # some tests give up root
    shutil.copy(undeclared.__file__, startup / "sitecustomize.py")
    py_compile.compile(str(startup / "sitecustomize.py"), doraise=True)
    undeclared.hide_undeclared(str(_DECLARED))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", SEARCH_PATH)
        patch.setenv("PYTHONPATH", str(startup))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    """Note what a shared fixture declares, since it will not run again for the next test."""
    earlier = len(_by_test)
    value = yield
    if fixturedef.scope != "function":
        _by_shared_fixture[fixturedef.argname] = _by_test[earlier:]
        fixturedef.addfinalizer(lambda: _by_shared_fixture.pop(fixturedef.argname, None))
    return value


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Take back what the previous test declared, and declare what this one's shared fixtures did."""
    for name in set(_by_test):
        (_DECLARED / name).unlink()
    _by_test.clear()
    for fixture in item.fixturenames:
        for name in _by_shared_fixture.get(fixture, []):
            require(name)
