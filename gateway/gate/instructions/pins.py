"""Compares instruction files with their pins: re-pins the user's own changes, and holds the others."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.audit import Log
from gatewright.detectors import mask
from gatewright.gateway.gate.instructions.authors import Authors
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.pins import receipt_fields
from gatewright.gateway.storage.state.pins import FILES, Change, Definition, Pin, Pinboard, PinStore
from gatewright.policies import view

MAX_FILE_BYTES = 4 << 20
MAX_KEPT_LENGTH = 256 << 10
MAX_VERSIONS = 64  # of one file, whose standing is remembered

_NO_FILE = Definition("", "[]")
_WAS_HELD = "held "  # before a digest


class Held(NamedTuple):
    path: str
    digest: str
    added: str  # the lines that its pin lacks


class _File(NamedTuple):
    path: str
    data: bytes
    digest: str  # keyed, since the file may hold a secret

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    def definition(self) -> Definition:
        if len(self.data) > MAX_KEPT_LENGTH:
            return Definition(self.digest, None)
        return Definition(self.digest, json.dumps(_lines(mask(self.text))))


class FilePins:
    """Its methods raise `StateError` or `LogError`."""

    def __init__(self, store: PinStore, log: Log) -> None:
        self._store = store
        self._log = log

    def paths(self, *, only_held: bool = False) -> list[str]:
        digests = self._store.digests(FILES)
        return [f"/{name}" for name, (_, held) in digests.items() if held or not only_held]

    def is_pinned(self, path: str) -> bool:
        return self._store.find(FILES, name_of(path)) is not None

    def check(
        self, paths: Iterable[str], suspicion: str | None = None, *, after_checkout: bool = False
    ) -> list[Held]:
        """Pins the files that are new, and returns those that are held.

        With a `suspicion`, a change is held for that reason. For `request`, so is a new file.
        """
        known = self._store.digests(FILES)
        authors = Authors(suspicion, after_checkout=after_checkout)
        new = []
        held = []
        for path in dict.fromkeys(paths):
            data = read_file(path)
            digests = known.get(name_of(path))
            if data is None:
                if digests and digests[1] and not os.path.lexists(path):
                    self._release(name_of(path))
                continue
            file = _File(path, data, self._log.digest(data))
            if digests is None and suspicion != "request":
                new.append(file)
            elif digests != (file.digest, None):
                held += self._compare(file, authors)
        if new:
            self._pin(new)
        return held

    def _pin(self, files: Iterable[_File]) -> None:
        definitions = {name_of(file.path): file.definition() for file in files}
        with self._store.board(FILES) as board:
            _make_room(board)
            for name, definition in definitions.items():
                if board.get(name) is None and not board.is_full:
                    board.put(Pin(FILES, name, f"/{name}", definition, board.now))

    def _release(self, name: str) -> None:
        """Ends the hold on a deleted file. Only accepting it could otherwise, and that would trust it."""
        pin = self._store.find(FILES, name)
        if pin and pin.held:
            self._update(pin, pin, pin.definition, None)

    def _compare(self, file: _File, authors: Authors) -> list[Held]:
        name = name_of(file.path)
        stored = self._store.find(FILES, name)
        pin = stored or Pin(FILES, name, f"/{name}", _NO_FILE, 0)
        added = _added(pin, file)
        because = self._reason(pin, file, added, authors)
        if pin.held is None or pin.held.definition.digest != file.digest:
            self._update(stored, pin, file.definition(), because)
        return [Held(file.path, file.digest, "\n".join(added))] if because else []

    def _reason(self, pin: Pin, file: _File, added: list[str], authors: Authors) -> str | None:
        """Switching branches brings earlier versions back, and each keeps the standing that it had."""
        versions = self._store.admitted(FILES)
        if file.digest == pin.definition.digest or (pin.tool, file.digest) in versions:
            return None
        if pin.held:  # a later edit or commit does not show that anybody has read the rest
            return pin.held.because
        if (pin.tool, _WAS_HELD + file.digest) in versions:
            return "again"
        return authors.other_than_user(file.path, added)

    def _update(self, stored: Pin | None, pin: Pin, new: Definition, because: str | None) -> None:
        """With a receipt before the change."""
        versions = self._store.admitted(FILES)
        own = {digest for name, digest in versions if name == pin.tool}
        digests = [pin.definition.digest, *([_WAS_HELD + new.digest] if because else []), *own]
        kept = [(pin.tool, digest) for digest in dict.fromkeys(digests)][:MAX_VERSIONS]
        with self._store.board(FILES) as board:
            if board.get(pin.tool) != stored:  # another process has just seen to it
                return
            board.admit([*kept, *(each for each in versions if each[0] != pin.tool)])
            if because:
                self._record("hold", pin, listed=new.digest, because=because)
                board.put(replace(pin, since=pin.since or board.now, held=Change(new, because)))
            elif new.digest == pin.definition.digest:
                self._record("restore", pin)
                board.put(replace(pin, held=None))
            else:
                self._record("repin", pin, listed=new.digest)
                board.repin(pin, new)

    def _record(self, event: str, pin: Pin, **details: object) -> None:
        self._log.append("pin", {**receipt_fields(event, pin), **details})


def _added(pin: Pin, file: _File) -> list[str]:
    pinned = set(json.loads(pin.definition.text or "[]"))
    return [line for line in _lines(file.text) if line not in pinned and mask(line) not in pinned]


def _make_room(board: Pinboard) -> None:
    """Each worktree and scratch clone leaves pins behind, and a full board would pin nothing more."""
    if board.is_half_full:
        for name in board.unheld():
            if not os.path.lexists(f"/{name}"):
                board.drop(name)


def name_of(path: str) -> str:
    """A file's name among the pins. With the server's, it reads `file:/home/ada/AGENTS.md`."""
    return mask_name(path).encode(errors="replace").decode().removeprefix("/")


def source_of(name: str) -> str:
    """What a question says that a held file's passage came from."""
    return f"/{name}, held until `gatewright tools accept`"


def read_file(path: str) -> bytes | None:
    if not os.path.isfile(path) or not view.is_visible(path):  # opening a pipe would wait for ever
        return None
    try:
        with open(path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_FILE_BYTES))
    except OSError:
        return None


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.split("\n")]
