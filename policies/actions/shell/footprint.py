"""Turns what a script does to files and hosts into effects, and remembers what it wrote."""

import os
import re

from gatewright.policies.actions import urls
from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell.budget import Budget
from gatewright.policies.actions.shell.values import UNKNOWN, State, Value, joined
from gatewright.policies.call import Effect, Kind

STANDARD_INPUT = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})

_NO_FILE = re.compile(r"/dev/(?:null|zero|u?random|tty|std(?:in|out|err)|fd/\d+)")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/([^/]+)")
_DEVICE = re.compile(r"/dev/(?:(?:[shv]|xv)d[a-z]|nvme|mmcblk|r?disk|md|dm-|loop|nbd|mapper/|root|k?mem$).*")
_UNKNOWN_START = re.compile(r"\$[^/]*(?=/)")


class Footprint:
    def __init__(self, effects: Effects) -> None:
        self.effects, self.budget = effects, Budget()
        self.made: set[str] = set()  # folders
        self.deleted = self.downloaded = False
        self._written: dict[str, Value] = {}
        self._scratch = ""  # stands for the folder that `mktemp -d` made
        self._clears_scratch = self._deletes_more = False

    def doubt(self) -> None:
        self.effects.add(Effect("opaque"))

    def destroy(self) -> None:
        self.effects.flags.add("destructive")

    def touch(self, kind: Kind, file: Value, state: State, *, tree: bool = False) -> None:
        if not file.text or file.holds or (kind != "delete" and _NO_FILE.fullmatch(file.text)):
            return
        if socket := _SOCKET.fullmatch(file.text):
            self.reach("send", file.saying(f"tcp://{socket[1]}:{socket[2]}"))
            self.downloaded = True
            return
        tree = tree or file.beneath
        if not file.known or file.beneath or (state.lost and not file.text.startswith("/")):
            self.doubt()
        if start := not file.known and _UNKNOWN_START.match(file.text):
            self.effects.guess_file("~" + file.text[start.end() :], [kind])
        self.deleted |= kind == "delete"
        self._deletes_more |= kind == "delete" and not self._is_scratch(file)
        if self._clears_scratch and self._deletes_more:  # a move may have put something there
            self.destroy()
        self.budget.spend()
        found = self.effects.file_in(kind, _literal(file.text), state.folders, tree=tree)
        if kind == "write" and any(_DEVICE.fullmatch(path) for path in found):
            self.destroy()

    def execute(self, file: Value, state: State) -> None:
        """Notes that a file runs as code, or that a program may run whatever a folder holds."""
        self.effects.runs.update(map(os.path.realpath, self.places(file, state)))

    def look(self, file: Value, state: State) -> None:
        """Asking after a file reads its folder. Only a rule on the file itself, whatever is done, objects."""
        is_folder = any(os.path.isdir(path) for path in self.places(file, state))
        self.touch("read", file if is_folder else file.saying(os.path.dirname(file.text) or "."), state)
        self.effects.guess_file(_literal(file.text), ["exec"], folders=state.folders)

    def guess(self, word: Value, state: State, kind: Kind = "opaque") -> None:
        """A word of a program that nothing is known about could name any file or host."""
        self.budget.spend()
        if urls.is_url(word.text) and not word.text.lower().startswith("file:"):
            self.effects.url("fetch", word.text, guessed=True)
        elif word.text and not word.holds and "\n" not in word.text:
            attached = re.split("[=:@]", word.text, maxsplit=3) + re.findall(r"^-\w([~/.].*)", word.text)
            for text in dict.fromkeys(filter(None, [word.text, *attached])):
                self.effects.guess_file(text, [kind], folders=state.folders, mere_word=text.isidentifier())

    def remove_tree(self, file: Value, state: State) -> None:
        self._clears_scratch |= self._is_scratch(file)
        self.touch("delete", file, state, tree=True)
        if file.text and not (self._is_scratch(file) or self._is_within_work(file, state)):
            self.destroy()

    def make_scratch(self) -> str:
        self._scratch = os.path.join(os.environ.get("TMPDIR") or "/tmp", "tmp.XXXXXXXXXX")
        return self._scratch

    def reach(self, kind: Kind, address: Value) -> None:
        if not (address.known and self.effects.url(kind, address.text)):
            self.doubt()
            self.effects.url(kind, address.text, guessed=True)
            self.effects.add(Effect(kind))

    def store(self, file: Value, content: Value, state: State, *, append: bool = False) -> None:
        for path in self.places(file, state):
            if append and (before := self._written.get(path)):
                both = joined([before, content])
                self.budget.spend_on(both.text + both.raw)
                content = Value(both.text, False, both.downloaded, raw=both.raw)
            if not _NO_FILE.fullmatch(path):
                self._written[path] = content

    def content(self, file: Value, state: State) -> Value:
        """What the script itself has put in the file, or in a folder above it."""
        if file.holds:
            return file.holds
        if _SOCKET.fullmatch(file.text):
            return Value(UNKNOWN.text, known=False, downloaded=True)
        for path in self.places(file, state) if self._written else ():
            while len(path) > 1:
                if path in self._written:
                    return self._written[path]
                path = os.path.dirname(path).replace("//", "/")
        return UNKNOWN

    def places(self, file: Value, state: State) -> list[str]:
        text = self.usable(file)
        return list(dict.fromkeys(os.path.normpath(os.path.join(folder, text)) for folder in state.folders))

    @staticmethod
    def usable(file: Value) -> str:
        """As much of a name as a system call would take."""
        return file.text[:4096].partition("\0")[0].encode(errors="replace").decode()

    def _is_scratch(self, file: Value) -> bool:
        """Only the whole name: if `mktemp` fails, `"$scratch"/*` is `/*`."""
        return file.known and file.text == self._scratch and not os.path.lexists(file.text)

    def _is_within_work(self, file: Value, state: State) -> bool:
        if not file.known or (state.lost and not file.text.startswith("/")):
            return False
        working = self.effects.working_folders()
        text = self.usable(file)
        inside: list[str] = []
        outside: list[str] = []
        for folder in state.folders:
            above, name = os.path.split(path := os.path.join(folder, text))
            # Removing a link leaves what it leads to alone, unless a slash follows it.
            follows = name in ("", ".", "..") or file.beneath
            path = os.path.realpath(path) if follows else os.path.join(os.path.realpath(above), name)
            below = path + "/" if file.beneath else path
            within = any(below.startswith(work + "/") for work in working)
            (inside if within else outside).append(path)
        # Of the folders that the shell may have started in, one that has no such file loses nothing.
        return bool(inside) and not any(map(os.path.lexists, outside))


def _literal(text: str) -> str:
    """The shell has done all the expanding: what is left of `~` or `$` is part of a name."""
    return text if text.startswith("/") else f"./{text}"
