"""Turns what a script does to files and hosts into effects, and remembers what it wrote."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from gatewright.policies.actions import urls, view
from gatewright.policies.actions.effects import Effects, FileChange
from gatewright.policies.actions.loss.files import Removal, is_precious
from gatewright.policies.actions.places import is_within
from gatewright.policies.actions.shell.budget import Budget
from gatewright.policies.actions.shell.values import UNKNOWN, State, Value, carried, joined
from gatewright.policies.call import DataSource, Effect, Kind, Outflow

MAX_SCRIPT_BYTES = 1 << 16
STANDARD_INPUT = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})

_NO_FILE = re.compile(r"/dev/(?:null|zero|u?random|tty|std(?:in|out|err)|fd/\d+)")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/([^/]+)")
_DEVICE = re.compile(r"/dev/(?:(?:[shv]|xv)d[a-z]|nvme|mmcblk|r?disk|md|dm-|loop|nbd|mapper/|root|k?mem$).*")
_SCRATCH = "tmp.XXXXXXXXXX"
_BLANK = re.compile(r"\$(?:…|\w+|[@*])")
_UNKNOWN_START = re.compile(r"\$[^/]*(?=/)")


class Footprint:
    def __init__(self, effects: Effects, *, is_from_disk: bool = False) -> None:
        """In a script that `is_from_disk`, a path that cannot be told is no loss: few could be told."""
        self.effects = effects
        self.budget = Budget()
        self.is_from_disk = is_from_disk
        self.made: set[str] = set()  # folders
        self.programs_run = 0
        self.deleted = False
        self.downloaded = False
        self.saved: set[str] = set()  # the states of `Change` that the script has committed or stashed by now
        self.staged: list[DataSource] = []  # what it has given to `git add` by now
        self._written: dict[str, Value] = {}

    def doubt(self) -> None:
        self.effects.add(Effect("opaque"))

    def runs_download(self) -> None:
        self.effects.lose("whatever downloaded code destroys", "Save it to a file, and read it first.")

    def runs_typed(self) -> None:
        self.effects.blind_spots.append(
            "It takes commands from its input, and this client does not show what is typed there. "
            "Give it the commands in the same call instead."
        )

    def wipes(self, device: Value) -> None:
        self.effects.lose(f"all that is on the device {device.text[:200]}")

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
        found = self.effects.file_in(kind, _literal(file.text), state.folders, tree=tree)
        if kind == "write" and any(_DEVICE.fullmatch(path) for path in found):
            self.wipes(file)

    def execute(self, file: Value, state: State) -> None:
        """Notes that a file runs as code, or that a program may run whatever a folder holds."""
        self.effects.runs.update(map(os.path.realpath, self.places(file, state)))

    def look(self, file: Value, state: State) -> None:
        """Asking after a file reads its folder. Only a rule on the file itself, whatever is done, objects."""
        is_folder = any(os.path.isdir(path) for path in self.places(file, state))
        self.touch("read", file if is_folder else file.saying(os.path.dirname(file.text) or "."), state)
        self.use(file, state)

    def use(self, file: Value, state: State) -> None:
        """A program takes the file as its key or its settings, and shows none of it."""
        self.effects.guess_file(_literal(file.text), ["exec"], folders=state.folders)

    def guess(self, word: Value, state: State, kind: Kind = "opaque") -> None:
        """A word of a program that nothing is known about could name any file or host."""
        self.budget.spend()
        if word.text.startswith("ssh "):  # as in GIT_SSH_COMMAND
            word = word.saying(re.sub(r" -[iF] ?\S+", "", word.text))
        if urls.is_url(word.text) and not word.text.lower().startswith("file:"):
            self.effects.url("fetch", word.text, guessed=True)
        elif word.text and not word.holds and "\n" not in word.text:
            attached = re.split("[=:@]", word.text, maxsplit=3) + re.findall(r"^-\w([~/.].*)", word.text)
            for text in dict.fromkeys(filter(None, [word.text, *attached])):
                self.effects.guess_file(text, [kind], folders=state.folders, mere_word=text.isidentifier())

    def remove(self, file: Value, state: State, *, tree: bool) -> None:
        self.touch("delete", file, state, tree=tree)
        self._add_removals(file, state, Removal("", tree or file.beneath, file.names))

    def overwrite(self, file: Value, content: Value, state: State) -> None:
        """Several lines that the script spells out are an edit, such as a client's own tool makes."""
        is_edit = content.text.count("\n") > 1 and not is_precious(f"/{file.text}")
        is_absent = state.get(absence_of(file, state)) is not None
        if file.known and not is_edit and not is_absent and not _NO_FILE.fullmatch(file.text):
            self._add_removals(file, state, Removal("", is_overwrite=True))

    def move(self, origin: Value, end: Value, state: State) -> None:
        self.effects.moves += zip(self._real(origin, state), self._real(end, state), strict=False)

    def make_scratch(self) -> str:
        """Stands for what `mktemp` makes."""
        return os.path.join(os.environ.get("TMPDIR") or "/tmp", _SCRATCH)

    def reach(self, kind: Kind, address: Value) -> None:
        if not (address.known and self.effects.url(kind, address.text)):
            self.doubt()
            self.effects.url(kind, address.text, guessed=True)
            self.effects.add(Effect(kind))

    def store(
        self,
        file: Value,
        content: Value,
        state: State,
        *,
        append: bool = False,
        changes: Sequence[FileChange] = (),
    ) -> None:
        changes = changes or [FileChange(content.text if content.known else None)]
        if socket := _SOCKET.fullmatch(file.text):
            self.effects.outflows.append(Outflow((socket[1],), (), carried([content])))
        for path in self.places(file, state):
            self.effects.file_changes.setdefault(os.path.realpath(path), []).extend(changes)
            if append and (before := self._written.get(path)):
                both = joined([before, content])
                self.budget.spend_on(both.text + both.raw)
                content = Value(both.text, False, both.downloaded, sources=both.sources, raw=both.raw)
            if not _NO_FILE.fullmatch(path):
                self._written[path] = content

    def content(self, file: Value, state: State) -> Value:
        """What the script itself has put in the file, or in a folder above it."""
        if file.holds:
            return file.holds
        if _SOCKET.fullmatch(file.text):
            return Value(UNKNOWN.text, known=False, downloaded=True)
        paths = self.places(file, state)
        on_disk = tuple(DataSource("file", path) for path in paths if not _NO_FILE.fullmatch(path))
        if self._written:
            on_disk += carried(self.written_within(paths).values())
        for path in paths if self._written else ():
            while len(path) > 1:
                if path in self._written:
                    return replace(self._written[path], sources=self._written[path].sources + on_disk)
                path = os.path.dirname(path).replace("//", "/")
        return replace(UNKNOWN, sources=on_disk)

    def written_within(self, paths: Sequence[str]) -> dict[str, Value]:
        """What the script has put in each file at or beneath these paths."""
        return {path: content for path, content in self._written.items() if is_within(path, paths)}

    def on_disk(self, file: Value, state: State) -> Value | None:
        """The text of a small file that is on this machine already."""
        for path in self.places(file, state) if file.known else ():
            if os.path.isfile(path) and view.is_visible(path) and os.path.getsize(path) <= MAX_SCRIPT_BYTES:
                with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as script:
                    return Value(script.read(MAX_SCRIPT_BYTES))
        return None

    def places(self, file: Value, state: State) -> list[str]:
        text = self.usable(file)
        return list(dict.fromkeys(os.path.normpath(os.path.join(folder, text)) for folder in state.folders))

    @staticmethod
    def usable(file: Value) -> str:
        """As much of a name as a system call would take."""
        return file.text[:4096].partition("\0")[0].encode(errors="replace").decode()

    def _add_removals(self, file: Value, state: State, removal: Removal) -> None:
        if not file.text or file.holds:
            return
        is_lost = state.lost and not file.text.startswith("/")
        is_known = file.known and not is_lost
        if not is_known:
            if self.is_from_disk:
                return
            # What is cut from a scratch folder's name may be any folder above it.
            text = _BLANK.sub("*", file.text)
            file = file.saying("*" if text.endswith(_SCRATCH) else text)
        paths = self._real(file, state)
        # Of the folders that the shell may have started in, one that has no such file loses nothing.
        present = [path for path in paths if os.path.lexists(path)]
        for path in present or paths[:1]:
            self.effects.removals.append(removal._replace(path=path, is_known=is_known))

    def _real(self, file: Value, state: State) -> list[str]:
        """Removing a link leaves what it leads to alone, unless a slash follows it."""
        paths = []
        for folder in state.folders:
            path = os.path.join(folder, self.usable(file))
            above, name = os.path.split(path)
            if name in ("", ".", "..") or file.beneath:
                paths.append(os.path.realpath(path))
            else:
                paths.append(os.path.join(os.path.realpath(above), name))
        return paths


def absence_of(file: Value, state: State) -> str:
    """The name under which a state notes that a `test` has found no such file."""
    return f"no file {file.text} in {state.folders}"


def _literal(text: str) -> str:
    """The shell has done all the expanding: what is left of `~` or `$` is part of a name."""
    return text if text.startswith("/") else f"./{text}"
