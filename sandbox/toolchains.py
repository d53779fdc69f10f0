"""Finds the programs on the user's PATH, with what they need in order to run and nothing that lies beside it.

An installation's folder often holds credentials too (`~/.cargo`, `~/.m2`, a conda prefix), so its parts are
shown by name.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gatewright.sandbox import git, runtime
from gatewright.sandbox.job import Job
from gatewright.sandbox.paths import follow, within

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin", ".bin")
_USUAL_PARTS = ("bin", "lib", "lib64", "libexec", "include", "share")
# A file that marks a kind of installation, and that kind's other parts.
_PARTS_BY_LANDMARK = {
    "conda-meta": ("conda-meta", "ssl", "envs/*/bin", "envs/*/lib", "*-conda-*", "compiler_compat"),
    "pyvenv.cfg": ("pyvenv.cfg",),
    "pkg/tool": ("pkg", "src", "api", "misc", "go.env", "VERSION"),  # Go
    "release": ("release", "conf", "jmods"),  # a JDK
    "bin/m2.conf": ("boot", "conf/logging"),  # Maven
    "Cellar": ("Cellar", "opt", "etc/ca-certificates", "etc/openssl@3"),  # Homebrew
    "shims": ("shims", "versions", "version", "installs", "plugins", "*env.d"),  # pyenv, rbenv, asdf, mise
    "host/fxr": ("host", "sdk", "shared", "packs", "sdk-manifests"),  # .NET
    "install/global": ("install/global/node_modules",),  # Bun
    "pnpm": ("global", ".tools", "nodejs"),
}
# The variable that moves a folder, its usual place in the home, and its parts.
_INSTALLATIONS = (
    ("RUSTUP_HOME", ".rustup", ("toolchains", "settings.toml")),
    ("NVM_DIR", ".nvm", ("versions/*/*/bin", "versions/*/*/lib", "alias", "nvm.sh", "nvm-exec")),
    ("PYENV_ROOT", ".pyenv", ("versions", "version")),
    ("VOLTA_HOME", ".volta", ("bin", "tools/image", "tools/user", "tools/shared", "layout.*")),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ("",)),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", ("",)),
    ("PYTHONUSERBASE", ".local", ("lib/python*", "lib/node_modules")),
    ("", ".tool-versions", ("",)),
)
_CACHES = (
    ("npm_config_cache", ".npm", ("_cacache", "_npx")),
    ("XDG_CACHE_HOME", ".cache", ("pip", "uv", "yarn", "go-build", "node/corepack", "node-gyp")),
    ("UV_CACHE_DIR", "", ("",)),
    ("PIP_CACHE_DIR", "", ("",)),
    ("GOMODCACHE", "", ("",)),
    ("GOPATH", "go", ("pkg/mod",)),
    ("CARGO_HOME", ".cargo", ("registry", "git")),
    ("GRADLE_USER_HOME", ".gradle", ("caches/modules-2", "wrapper")),
    ("", ".m2", ("repository", "wrapper")),
)
_VARIABLES = (
    *(variable for variable, _, _ in (*_INSTALLATIONS, *_CACHES) if variable),
    *("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYENV_VERSION", "RBENV_VERSION", "ASDF_DATA_DIR"),
    *("RUSTUP_TOOLCHAIN", "GOROOT", "JAVA_HOME", "DOTNET_ROOT", "PNPM_HOME", "BUN_INSTALL"),
)
_SYSTEM_SETTINGS = ("java*", "maven/m2.conf", "maven/logging", "python3*", "php")
_CREDENTIALS = re.compile(r"\..*|.*\.(env|pem|key)|.*(credential|secret|token|password).*", re.IGNORECASE)
_PRIVATE_IN_INSTALLATION = ("pip.conf", ".condarc", "etc/npmrc", "conda-meta/state", "conda-meta/history")
_GIT_SETTINGS = Path("/etc/gitconfig")
_WINDOWS_DRIVE = re.compile(r"/mnt/[a-z]/")  # WSL puts the whole of Windows on the PATH

Table = tuple[tuple[str, str, tuple[str, ...]], ...]


def find(job: Job) -> runtime.Runtime:
    """The command's own files, and those of every program on the PATH."""
    own = runtime.find(job)
    search = runtime.Search(job)
    folders = [Path(entry) for entry in search.search_path.split(os.pathsep) if os.path.isabs(entry)]
    folders = [folder for folder in dict.fromkeys(folders) if not _WINDOWS_DRIVE.match(str(folder))]
    toolchains = _Toolchains(search)
    for folder in folders:
        toolchains.add_folder(folder)
    search.add(*_listed(_INSTALLATIONS, search.home), *_matches(Path("/etc"), _SYSTEM_SETTINGS))
    for versions in [path for path in search.files if path.name == "versions"]:
        toolchains.hidden += _matches(versions, tuple(f"*/{name}" for name in _PRIVATE_IN_INSTALLATION))

    caches = own.caches
    texts = {}
    own_caches = {}
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    if within(job.cwd.resolve(), search.writable):  # or it is not there to build anything
        caches += tuple(_listed(_CACHES, search.home))
        own_caches = _own_caches(job, search.home)
        texts[_GIT_SETTINGS] = git.portable_settings(job.cwd)
        variables["GIT_CONFIG_SYSTEM"] = str(_GIT_SETTINGS)
        search.add(*git.ignore_files(search.home))
    return replace(
        own,
        files=(*own.files, *search.files),
        search_path=os.pathsep.join(dict.fromkeys([*map(str, folders), *own.search_path.split(os.pathsep)])),
        caches=tuple(dict.fromkeys(caches)),
        env={**variables, **own.env},
        hidden=tuple(path for path in toolchains.hidden if not within(path.resolve(), search.writable)),
        texts=texts,
        own_caches=own_caches,
    )


def _own_caches(job: Job, home: Path) -> dict[Path, Path]:
    """Folders that keep a project's downloads between runs, where the user has no cache to show."""
    project = job.cache / "projects" / hashlib.sha256(bytes(job.cwd)).hexdigest()[:16]
    return {home / name: project / name for name in (".cache", ".npm")}


class _Toolchains:
    def __init__(self, search: runtime.Search) -> None:
        self.hidden: list[Path] = []
        self._search = search
        self._home = search.home.resolve()
        self._prefixes: set[Path] = set()

    def add_folder(self, folder: Path) -> None:
        """Adds a folder of the PATH. A writable one may be an earlier run's work, so it brings in nothing."""
        real, links = follow(folder)
        if any(within(path, self._search.writable) for path in (real, *links)):
            return
        if real in (Path("/usr/bin"), Path("/usr/sbin")):
            return
        files = _files(real)
        programs = [entry for entry in files if os.access(entry, os.X_OK)]
        if real.name in _PROGRAM_FOLDERS:
            self._search.add(folder)
            self._add_installation(real.parent)
            others = set(files).difference(programs)
            self.hidden += [Path(each) for each in others if _is_credential(each)]
        else:
            self._search.add(*(folder / entry.name for entry in programs))
            self._search.add(*_marked_parts(real))
        for entry in programs:
            if entry.is_symlink():
                self._add_link(Path(entry), real.parent)

    def _add_link(self, link: Path, prefix: Path) -> None:
        target = link.resolve()
        is_shown = prefix in self._prefixes and within(target, [prefix / part for part in _USUAL_PARTS])
        if is_shown or within(target, self._search.writable):
            return
        self._search.add_program(link)
        if target.parent.name == "bin":
            self._add_installation(target.parent.parent)

    def _add_installation(self, prefix: Path) -> None:
        holds_personal_files = within(self._home, [prefix]) or prefix == self._home / ".local"
        if holds_personal_files or prefix in self._prefixes:
            return
        self._prefixes.add(prefix)
        self._search.add(*_matches(prefix, _USUAL_PARTS), *_marked_parts(prefix))
        self.hidden += _matches(prefix, _PRIVATE_IN_INSTALLATION)
        if (prefix / "pyvenv.cfg").is_file():
            self._search.add_program(prefix / "bin/python")
        if prefix.name == "node_modules":
            self._search.add(prefix)


def _is_credential(entry: os.DirEntry[str]) -> bool:
    return not entry.is_symlink() and bool(_CREDENTIALS.fullmatch(entry.name))


def _files(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry for entry in entries if os.path.isfile(entry)]
    return []


def _marked_parts(prefix: Path) -> Iterator[Path]:
    for landmark, parts in _PARTS_BY_LANDMARK.items():
        if os.path.exists(prefix / landmark):
            yield from _matches(prefix, parts)


def _listed(table: Table, home: Path) -> Iterator[Path]:
    for variable, usual, parts in table:
        moved = os.environ.get(variable, "").partition(os.pathsep)[0]
        if os.path.isabs(moved):
            yield from _matches(Path(moved), parts)
        elif usual:
            yield from _matches(home / usual, parts)


def _matches(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    found: list[Path] = []
    for pattern in patterns:
        if "*" in pattern:
            with suppress(OSError):
                found += folder.glob(pattern)
        elif os.path.exists(folder / pattern):
            found.append(folder / pattern)
    return found
