"""Collects the effects of one call, turning each target into its canonical form."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from gatewright.policies.actions import paths, places, urls
from gatewright.policies.actions.loss.files import Assessor, Removal
from gatewright.policies.call import DataSource, Effect, Kind, Loss, Outflow, UndecidableError

FILE_KINDS: frozenset[Kind] = frozenset({"read", "write", "delete"})
MAX_LOOKUPS = 300_000
MAX_RECIPIENTS_LENGTH = 65_536

_MAIL_ADDRESS = re.compile(r"[^\s<>,;\"()@]{1,64}@[^\s<>,;\"()@]{1,255}")
_SHELL_SYNTAX = re.compile(r"[;&|`$<>\n]")
# The script, or a module that starts it. A 0.1 on the same machine shares the home, and is `-m gateway`.
_OWN_PROGRAM = re.compile(
    r"(?:.*/)?(?:gatewright[@=].*|(?:-m)?(?:gatewright(?:[./]gateway)?|gateway)(?:[./](?:cli|__main__)\S*)?)",
    re.IGNORECASE,
)
_WRAPPERS = re.compile(r"^\s*(?:view-source:|jar:|blob:)+", re.IGNORECASE)


class FileChange(NamedTuple):
    """What a script puts into a file. With no field set, that cannot be told."""

    text: str | None = None  # in place of what it holds, or after that
    replaces: str = ""  # or else in place of this text
    origin: str = ""  # the file or folder that it becomes a copy of


class Effects:
    """The effects and losses found so far. A method that returns a bool says whether it found a target."""

    def __init__(
        self, folders: tuple[str, ...], named: Collection[str], *, declared: bool, is_remote: bool = False
    ) -> None:
        """`folders` are the server's. `named` are the working folders that the call itself gives.

        Unless the tool is `declared` to work in those, it may as well ignore them. A command that
        `is_remote` runs on another machine or in a container.
        """
        self._lookups = 0
        self._server_folders = folders
        self._named = named
        own = tuple(file.path for text in named for file in self._files(text, folders))
        self._own_folders = own if declared else ()
        self.folders = own + folders
        self.found: dict[Effect, None] = {}  # a set that keeps its order
        self.losses: list[Loss] = []
        self.removals: list[Removal] = []  # that may yet turn out to be losses
        self.moves: list[tuple[str, str]] = []  # from where, and to where
        self.assessor = Assessor(folders, is_remote=is_remote)
        self.is_remote = is_remote
        self.has_script = False  # a shell command or SQL, whose reader reports its losses
        self.outflows: list[Outflow] = []
        self.printed: list[DataSource] = []
        self.runs: set[str] = set()
        self.blind_spots: list[str] = []
        self.hides_input = False  # the client shows no hook what is later typed into a command
        self.file_changes: dict[str, list[FileChange]] = {}  # by a script, for each real path
        self.spellings: dict[str, str] = {}  # from an argument's text to its canonical form

    def add(self, effect: Effect) -> None:
        self.found[effect] = None

    def lose(self, what: str, instead: str = "") -> None:
        self.losses.append(Loss(what, instead))

    def all_losses(self) -> list[Loss]:
        """Removing a place also removes whatever the same call moves there."""
        if not self.removals:
            return self.losses
        removed = [removal.path for removal in self.removals if not removal.is_overwrite]
        moved = [
            Removal(origin, is_tree=True) for origin, end in self.moves if places.is_within(end, removed)
        ]
        return [*self.losses, *self.assessor.losses([*self.removals, *moved])]

    def kinds(self) -> set[Kind]:
        return {effect.kind for effect in self.found if not effect.guessed}

    def target(self, kind: Kind, text: str) -> bool:
        """Add `kind` on whatever `text` names. False if it names nothing."""
        text = _WRAPPERS.sub("", text)
        if not text.strip():
            return False
        if kind == "exec":
            if _SHELL_SYNTAX.search(text):  # handed to a shell, it would run more than its first word
                self.add(Effect("opaque"))
            self.launched(text.split())
            return self.command(text.split())
        on_disk: Kind = "read" if kind == "fetch" else kind
        url = urls.tidy(text)
        if url.lstrip()[:5].lower() == "file:":
            return self.file(on_disk, url, tree=kind == "delete")
        if kind == "fetch" or urls.is_url(url):
            if kind in FILE_KINDS and self.url_could_be_path(text):
                self.file(kind, text, tree=kind == "delete")
            return self.url(kind, url)
        if kind in ("send", "pay", "admin"):
            return self.recipients(kind, text)
        return self.file(kind, text, tree=kind == "delete")

    def url_could_be_path(self, text: str) -> bool:
        """A tool that expects a file takes `https://a/../../b` for one."""
        return "/.." in text or paths.starts_in(text, self.folders)

    def file(self, kind: Kind, text: str, *, tree: bool = False) -> bool:
        """Adds `kind` on a path. With `tree`, it reaches all that is beneath the path too."""
        if text in self._named:  # a working folder is not relative to itself
            return bool(self.file_in(kind, text, self._server_folders, tree=tree))
        files = self.file_in(kind, text, self._own_folders or self.folders, tree=tree)
        if self._own_folders:
            self.guess_file(text, [kind], folders=self._server_folders)
        return bool(files)

    def file_in(self, kind: Kind, text: str, folders: tuple[str, ...], *, tree: bool = False) -> list[str]:
        """Add `kind` on what `text` names from any of `folders`, and give the paths."""
        files = self._files(text, folders)
        # Of several readings, a read can only succeed on one that exists.
        present = []
        if kind == "read" and len(files) > 1:
            present = [file for file in files if os.path.lexists(file.path)]
        for file in files:
            guessed = bool(present) and file not in present
            self.add(Effect(kind, file.path, file.aliases, tree, guessed=guessed))
        return [file.path for file in files]

    def starting_folders(self) -> tuple[str, ...]:
        return self._own_folders or self.folders or (os.getcwd(),)

    def move(self, origins: Iterable[str | None], destinations: Iterable[str | None]) -> bool:
        ends = [(kind, text) for text in origins for kind in sorted(FILE_KINDS)]
        ends += [("write", text) for text in destinations]
        added = [text is not None and self.file(kind, text, tree=True) for kind, text in ends]
        return all(added)

    def url(self, kind: Kind, text: str, *, guessed: bool = False) -> bool:
        addresses = urls.url_addresses(text)
        for url, host, port, _ in addresses:
            self.add(Effect(kind, url=url, host=host, port=port, guessed=guessed))
        return not all(address.lenient for address in addresses)

    def recipients(self, kind: Kind, text: str) -> bool:
        if len(text) > MAX_RECIPIENTS_LENGTH:
            raise UndecidableError(f"the recipients take more than {MAX_RECIPIENTS_LENGTH:,} characters")
        names = []
        without_display_names = re.sub(r'"[^"@]*"\s*<', "<", text)
        for piece in re.split(r"[,;\n]", without_display_names):
            addresses = _MAIL_ADDRESS.findall(re.sub(r"(?i)\bmailto:", "", piece))
            names += addresses or [piece.strip()]
            # Mail servers differ about who `a@b@c` or `"a"@b c@d` is. A leading @ is a handle.
            if piece.strip().count("@", 1) != len(addresses):
                self.add(Effect(kind, unknown="the recipient"))
        for name in filter(None, names):
            self.add(Effect(kind, to=name.casefold().rstrip(".") or name))
        return any(names)

    def command(self, words: Sequence[str]) -> bool:
        if words:
            program = os.path.basename(words[0]) or words[0]
            self.add(Effect("exec", command=(program, *words[1:])))
            if program != program.lower():  # macOS finds a program by its name in any case
                self.add(Effect("exec", command=(program.lower(), *words[1:]), guessed=True))
        return bool(words)

    def launched(self, words: Sequence[str]) -> None:
        """Guesses a run of Gatewright wherever one of the words names it, behind any launcher."""
        for index, word in enumerate(words):
            if "gatew" in word.lower() and _OWN_PROGRAM.fullmatch(word[-256:]):
                rest = words[index + 1 : index + 33]  # room for every option before `--login`
                self.add(Effect("exec", command=("gatewright", *rest), guessed=True))

    def guess_file(
        self, text: str, kinds: Sequence[Kind], *, folders: tuple[str, ...] = (), mere_word: bool = False
    ) -> None:
        """Adds guessed effects on the files that `text` could name, unless they are already certain."""
        if text.startswith("-") and "=" in text:
            self.guess_file(text.partition("=")[2].lstrip("-"), kinds, folders=folders)
        for path, aliases in self._files(text, folders or self.folders):
            for kind in kinds:
                tree = kind == "delete"
                if Effect(kind, path, aliases, tree) not in self.found:
                    self.add(Effect(kind, path, aliases, tree, guessed=True, mere_word=mere_word))

    def _files(self, text: str, folders: tuple[str, ...]) -> list[paths.File]:
        self._lookups += 1 if text.startswith("/") else len(folders)
        if self._lookups > MAX_LOOKUPS:
            raise UndecidableError(f"the arguments could name more than {MAX_LOOKUPS:,} files")
        return paths.files(text, folders)


# Adds the effects of a shell script. SQL and the shell can each run the other, so one is handed to the other.
ShellReader = Callable[[str, Effects], None]
