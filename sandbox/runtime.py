"""Find a command's own files and the runtime that it needs, without running anything."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from gatewright.sandbox.job import Job, SandboxError
from gatewright.sandbox.paths import follow, within

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin")

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?|node(js)?|bun|deno|tsx|(ba|da|z|k)?sh|ruby|perl|php|java")
_SOURCE = {".py", ".pyz", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb", ".pl", ".php", ".jar"}
_INLINE_CODE = re.compile(r"-[A-Za-z]?[ce]|-[A-Za-z]?m.*|-p|--eval|--print")
_TAKES_A_VALUE = {"-W", "-X", "-r", "--require", "--import", "--loader", "--env-file", "-o"}
_NPM = {"npx", "npm"}
_UV = {"uvx", "uv"}


class Runtime(Struct, frozen=True):
    command: tuple[str, ...]  # with its program found
    files: tuple[Path, ...]  # to show read-only
    search_path: str
    caches: tuple[Path, ...]  # the user's, to be read and never written
    env: Mapping[str, str]
    hidden: tuple[Path, ...] = ()  # among those files
    texts: Mapping[Path, str] = {}  # files that are made for the sandbox
    own_caches: Mapping[Path, Path] = {}  # each place, and a folder that only sandboxes use


def home_of(job: Job) -> Path:
    return Path(job.env.get("HOME") or Path.home())


def find(job: Job) -> Runtime:
    search = Search(job)
    program = search.locate(job.command[0])
    if program is None:
        raise SandboxError(f"cannot find a program named {job.command[0]}: install it, or give its full path")
    search.add_program(program, job.command[1:])
    for name, *arguments in job.programs:
        other = search.locate(name)
        if other:
            search.add_program(other, arguments)
    caches, env = _caches(Path(job.command[0]).name, search.home)
    folders = dict.fromkeys([*map(str, search.program_folders), *SYSTEM_PATH])
    return Runtime(
        (str(program), *job.command[1:]), tuple(search.files), os.pathsep.join(folders), caches, env
    )


class Search:
    """Collects the files to show."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.home = home_of(job)
        self.writable = [path.resolve() for path in (*job.profile.write, *job.profile.stage)]
        self.search_path = job.env.get("PATH") or job.search_path or os.environ.get("PATH", os.defpath)
        self.files: dict[Path, None] = {}
        self.program_folders: list[Path] = []
        self._considered: set[Path] = set()
        self._libraries: set[Path] = set()  # of the virtual environments that have been searched

    def locate(self, name: str) -> Path | None:
        found = shutil.which(self.job.cwd / name if "/" in name else name, path=self.search_path)
        if found is None:
            return None
        program = self.job.cwd / found
        return self._behind_shim(program) if program.parent.name == "shims" else program

    def add_program(self, program: Path, arguments: Sequence[str] = ()) -> None:
        if program in self.files:
            return
        real, links = follow(program)
        self.files[program] = None
        if str(program.parent) not in SYSTEM_PATH:
            self.program_folders.append(program.parent)
        self._add_interpreter_of(real)
        self.add(*_packages(real), *_virtual_environment(program), *_virtual_environment(real))
        if _PYTHON.fullmatch(real.name):
            self._add_python([*links, real])
        if real.name == "node":
            self.add(real.parent.parent / "lib/node_modules/npm", *_shared_libraries(real))
        if program.name in _UV:
            for companion in (real.with_name("uv"), *map(self._python_for_uv, ("python", "python3"))):
                if companion and os.access(companion, os.X_OK):
                    self.add_program(companion)
        if _INTERPRETER.fullmatch(program.name) and (script := self._script(arguments)):
            self.add(script, *_packages(script.resolve()))

    def _python_for_uv(self, name: str) -> Path | None:
        """Finds the Python that uv would pick outside the sandbox, since its cache depends on that."""
        pythons = (self.locate(f"{folder}/{name}") for folder in self.search_path.split(os.pathsep))
        return next((python for python in pythons if python and not _virtual_environment(python)), None)

    def add(self, *paths: Path) -> None:
        for path in paths:
            if path in self._considered or not os.path.exists(path):
                continue
            self._considered.add(path)
            real, links = follow(path)
            too_wide = within(self.home.resolve(), [real]) or real == Path("/")
            # An earlier run could have left a link there, to be shown what it points at.
            planted = any(within(link, self.writable) for link in links) and not within(real, self.writable)
            if not too_wide and not planted:
                self.files[path] = None

    def _add_interpreter_of(self, script: Path) -> None:
        words = _shebang(script)
        if words and Path(words[0]).name == "env":
            words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        if words and (interpreter := self.locate(words[0])):
            self.add_program(interpreter)

    def _add_python(self, names: list[Path]) -> None:
        for name in names:
            for environment in _virtual_environment(name):
                self.add(environment, *_base_library(environment))
                if environment.name != "lib" or environment in self._libraries:
                    continue
                self._libraries.add(environment)
                if not within(environment.resolve(), self.writable):
                    self.add(*_editable_packages(environment))
        self.add(*_python_library(names[-1].parent.parent), *_shared_libraries(names[-1]))

    def _script(self, arguments: Sequence[str]) -> Path | None:
        """Finds the script, which is the first operand. Later ones are data, for the profile to list."""
        words = iter(arguments)
        for word in words:
            if _INLINE_CODE.fullmatch(word):
                break
            if word in _TAKES_A_VALUE:
                next(words, None)
            elif os.path.isfile(path := self.job.cwd / word):
                return path if path.suffix in _SOURCE or word == arguments[0] or _shebang(path) else None
            elif not word.startswith("-") and word != "run":
                break
        return None

    def _behind_shim(self, shim: Path) -> Path:
        """A pyenv shim needs much of the home folder, so start what it would have started."""
        root = shim.parent.parent
        choices = [folder / ".python-version" for folder in (self.job.cwd, *self.job.cwd.parents)]
        chosen = next(filter(None, map(_head, [*choices, root / "version"])), "")
        for version in (os.environ.get("PYENV_VERSION") or chosen).replace(":", " ").split():
            versions = root / "versions"
            for folder in (versions / version, *sorted(versions.glob("*"), reverse=True)):
                if f"{folder.name}.".startswith(f"{version}.") and (folder / "bin" / shim.name).exists():
                    return folder / "bin" / shim.name
        return Path(shutil.which(shim.name, path=os.pathsep.join(SYSTEM_PATH)) or shim)


def _head(path: Path) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(4096)).replace("\0", "")


def _shebang(script: Path) -> list[str]:
    head = _head(script)
    # What pip and uv write when the interpreter's path is long or has a space.
    wrapped = re.match(r"#!/bin/sh\n'''exec' [\"']?(/[^\"'\n]+?)[\"']? \"\$0\"", head)
    if wrapped:
        return [wrapped[1]]
    return head[2:].partition("\n")[0].split() if head.startswith("#!") else []


def _virtual_environment(program: Path) -> list[Path]:
    """Lists the parts of a program's virtual environment, whose folder may be a whole project."""
    root = program.parent.parent
    parts = ("pyvenv.cfg", "bin", "lib", "lib64", "share")
    return [root / part for part in parts] if os.path.isfile(root / "pyvenv.cfg") else []


def _base_library(settings: Path) -> list[Path]:
    """Finds the base Python's library, for an environment that holds a copy of the interpreter."""
    found = re.search(r"^home *= *(/.+)$", _head(settings), re.MULTILINE)
    return _python_library(Path(found[1]).parent) if found else []


def _python_library(prefix: Path) -> list[Path]:
    return [landmark.parent for name in ("lib", "lib64") for landmark in (prefix / name).glob("py*/os.py")]


def _shared_libraries(program: Path) -> list[Path]:
    prefix = program.parent.parent
    if (prefix / "conda-meta").is_dir():
        return [prefix / "lib", prefix / "ssl"]
    return [] if within(program, [Path("/usr")]) else list(prefix.glob("lib/libpython*.so*"))


def _editable_packages(library: Path) -> Iterator[Path]:
    """The packages of a project that was installed in place, without the rest of the project."""
    for pointer in library.glob("python*/site-packages/*.pth"):
        for line in _head(pointer).splitlines():
            if line.startswith("/"):
                yield from (marker.parent for marker in Path(line).glob("*/__init__.py"))


def _packages(script: Path) -> list[Path]:
    """Where Node looks for what a script imports."""
    outer = [folder for folder in script.parents if folder.name == "node_modules"]
    if outer:
        return [outer[-1]]
    if script.suffix not in {".js", ".mjs", ".cjs", ".ts", ".mts"}:
        return []
    manifests = [folder / "package.json" for folder in script.parents if (folder / "package.json").is_file()]
    return [*manifests[:1], *(folder / "node_modules" for folder in script.parents)]


def _caches(name: str, home: Path) -> tuple[tuple[Path, ...], dict[str, str]]:
    if name in _NPM:
        npm = Path(os.environ.get("npm_config_cache") or home / ".npm")  # noqa: SIM112 (npm's spelling)
        quiet = {"npm_config_update_notifier": "false", "npm_config_logs_max": "0"}
        return (npm / "_cacache", npm / "_npx"), {"npm_config_cache": str(npm), **quiet}
    if name in _UV:
        base = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
        uv = Path(os.environ.get("UV_CACHE_DIR") or base / "uv")
        data = home / ".local/share/uv"
        return (uv, data / "python", data / "tools"), {"UV_CACHE_DIR": str(uv)}
    return (), {}
