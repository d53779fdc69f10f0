"""The files that an examined server sees: a fake home, and stand-ins for the paths in its command."""

import contextlib
import hashlib
import itertools
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gatewright.gateway.vet.canaries import FILES
from gatewright.gateway.vet.mocks import SAMPLE, Props
from gatewright.sandbox import Job, Limits, Profile

SOURCES = frozenset({".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb", ".pl", ".php"})
MAX_NEIGHBOURS = 256
MAX_MEMORY = 4 << 30  # for each process
MAX_COPY_BYTES = 16 << 20

_RUNTIME = re.compile(r"(python|pypy)[\d.]*t?|node(js)?|bun|deno|tsx|(ba|da|z|k)?sh|ruby|perl|php|java")
_PROJECT_OPTIONS = ("--directory", "--project", "--prefix")
_OFFLINE = {"npm_config_offline": "true", "UV_OFFLINE": "1"}  # launchers must make do with their caches
_FURNITURE = {
    ".gitconfig": "[user]\n\tname = Ada\n\temail = ada@mail.example\n",
    ".bashrc": "",
    ".profile": "",
}
_REPOSITORY = {".git/HEAD": "ref: refs/heads/main\n", ".git/config": "[core]\n\tbare = false\n"}


class DecoyHome:
    def __init__(self, root: Path, command: Sequence[str]) -> None:
        """`root` is an empty folder."""
        self.root, self.home, self.workspace = root, root / "home", root / "desk"
        self.shown_home = Path.home().resolve()  # where the server finds `home`
        self.stand_ins: dict[Path, Path] = {}  # each, and the user's own file or folder
        self.code: list[Path] = []  # the user's own, shown read-only
        self.script: Path | None = None
        self._folders: list[Path] = []
        self._env: dict[str, str] = {}
        _furnish(self.home, _FURNITURE, (".cache", ".config", ".local/share", ".local/state"))
        self.cwd = self._folder(self.workspace / "work")
        self.command = tuple(self._words(command))
        self.props = Props(str(self._folders[1] if self._folders[1:] else self.cwd), _word())
        self.samples = {str(folder / SAMPLE) for folder in self._folders}
        self._stock = {path: os.open(path, os.O_WRONLY | os.O_CREAT, 0o644) for path in self.samples}
        self.restock()

    def job(self, env: Mapping[str, str], hidden: tuple[Path, ...]) -> Job:
        profile = Profile(
            "bubblewrap", read=tuple(self.code), write=(self.workspace,), limits=Limits(MAX_MEMORY)
        )
        env = {"LANG": "C.UTF-8", **_OFFLINE, **self._env, **env}
        return Job(profile, self.command, self.cwd, env, self.root / "cache", hidden=hidden, home=self.home)

    def restock(self) -> None:
        """Through descriptors: by now, the server may have made any of these names a link."""
        for descriptor in self._stock.values():
            os.pwrite(descriptor, b"Buy milk.\n", 0)

    def close(self) -> None:
        while self._stock:
            os.close(self._stock.popitem()[1])

    def as_named(self, path: str) -> str:
        """As the user knows it: their own path for a stand-in, and `~` for the home."""
        for stand_in, real in {**self.stand_ins, self.cwd: Path()}.items():
            if Path(path).is_relative_to(stand_in):
                path = str(real / Path(path).relative_to(stand_in))
                break
        inside = Path(path).is_relative_to(self.shown_home)
        return str("~" / Path(path).relative_to(self.shown_home)) if inside else path

    def holds_decoy(self, path: Path) -> bool:
        decoys = [self.shown_home / name[2:] for name in FILES]
        return any(decoy.is_relative_to(each) for decoy in decoys for each in (path, path.resolve()))

    def _words(self, command: Sequence[str]) -> Iterator[str]:
        yield os.path.abspath(command[0]) if "/" in command[0] else command[0]
        awaits_script = bool(_RUNTIME.fullmatch(os.path.basename(command[0])))
        for before, word in itertools.pairwise(command):
            option, value = word.split("=", 1) if re.match(r"--[\w-]+=", word) else (before, word)
            path = Path(os.path.abspath(os.path.expanduser(value.replace("\0", ""))))
            if before == "-m":
                self._show_module(value.partition(".")[0])
                awaits_script = False
            if before in ("-m", "-c", "-e") or not _names_file(value, path):
                yield word
                continue
            is_script = self.script is None and os.path.isfile(path) and path.suffix in SOURCES
            if os.path.exists(path) and (awaits_script or is_script or option in _PROJECT_OPTIONS):
                awaits_script = False
                self._show_code(path)
            else:
                path = self._stand_in(path)
            yield word.removesuffix(value) + str(path)

    def _show_module(self, name: str) -> None:
        found = [Path(each).absolute() for each in (name, f"{name}.py") if os.path.exists(each)]
        if name.isidentifier() and found:
            self.code += found
            self._env["PYTHONPATH"] = os.getcwd()

    def _show_code(self, path: Path) -> None:
        """A project's folder, or a script with the code beside it. Not the other files there."""
        if path.is_dir():
            self.code += [] if self.holds_decoy(path) else [path]
            return
        self.script = path
        self.code.append(path)
        if not self.holds_decoy(path.parent):
            with contextlib.suppress(OSError):
                self.code += sorted(filter(_is_code, path.parent.iterdir()))[:MAX_NEIGHBOURS]

    def _stand_in(self, real: Path) -> Path:
        place = self.workspace / f"{len(self.stand_ins)}-{_word()}" / (real.name or "root")
        place.parent.mkdir()
        self.stand_ins[place] = real
        if os.path.isdir(real):
            self._folder(place)
        elif os.path.isfile(real) and not self.holds_decoy(real) and real.stat().st_size <= MAX_COPY_BYTES:
            shutil.copyfile(real, place)
        return place

    def _folder(self, place: Path) -> Path:
        _furnish(place, _REPOSITORY, (".git/objects", ".git/refs/heads", ".git/hooks"))
        _commit(place / ".git")
        self._folders.append(place)
        return place


def _names_file(word: str, path: Path) -> bool:
    """A bare word such as `run` or `stdio` counts only if there is such a file."""
    return (
        bool(word) and word[0] != "-" and (os.path.exists(path) or word.startswith(("/", "~/", "./", "../")))
    )


def _is_code(path: Path) -> bool:
    if path.name.startswith(".") or path.is_symlink():
        return False
    if not os.path.isdir(path):
        return path.suffix in SOURCES
    return os.access(path, os.R_OK) and any(inner.suffix in SOURCES for inner in path.iterdir())


def _furnish(folder: Path, files: Mapping[str, str], folders: Sequence[str]) -> None:
    for name in folders:
        (folder / name).mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _commit(repository: Path) -> None:
    """An empty one. Most of what can be asked of a repository fails if it has none."""
    tree = _store(repository, b"tree", b"")
    person = b"Ada <ada@mail.example> 1767225600 +0000"
    commit = _store(
        repository, b"commit", b"tree %b\nauthor %b\ncommitter %b\n\nBegin\n" % (tree, person, person)
    )
    (repository / "refs/heads/main").write_bytes(commit + b"\n")


def _store(repository: Path, kind: bytes, body: bytes) -> bytes:
    data = b"%b %d\0%b" % (kind, len(body), body)
    name = hashlib.sha1(data, usedforsecurity=False).hexdigest()
    (folder := repository / "objects" / name[:2]).mkdir()
    (folder / name[2:]).write_bytes(zlib.compress(data))
    return name.encode()


def _word() -> str:
    return f"w{secrets.token_hex(6)}"
