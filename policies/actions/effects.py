"""Collects the effects of one call, turning each target into its canonical form."""

import os
import re
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from policies.actions import paths, urls
from policies.call import Effect, Kind

FILE_KINDS: frozenset[Kind] = frozenset({"read", "write", "delete"})

_MAIL_ADDRESS = re.compile(r"[^\s<>,;\"()@]{1,64}@[^\s<>,;\"()@]{1,255}")
_WRAPPERS = re.compile(r"^\s*(?:view-source:|jar:|blob:)+", re.IGNORECASE)


class Effects:
    def __init__(self, folders: tuple[str, ...], named: Collection[str] = ()) -> None:
        """`folders` are the server's. `named` are the working folders that the call itself gives."""
        self._server_folders, self._named = folders, named
        self._own_folders = tuple(file.path for text in named for file in paths.files(text, folders))
        self.folders = self._own_folders + folders
        self.found: dict[Effect, None] = {}  # a set that keeps its order
        self.flags: set[str] = set()

    def add(self, effect: Effect) -> None:
        self.found[effect] = None

    def kinds(self) -> set[Kind]:
        return {effect.kind for effect in self.found if not effect.guessed}

    def target(self, kind: Kind, text: str) -> bool:
        """Add `kind` on whatever `text` names. False if it names nothing."""
        text = _WRAPPERS.sub("", text)
        if not text.strip():
            return False
        if kind == "exec":
            return self.command(text.split())
        if text.lstrip()[:5].lower() == "file:":
            return self.file("read" if kind == "fetch" else kind, text)
        if kind == "fetch" or urls.is_url(text):
            if "/../" in text:
                self.guess_file(text, {"read" if kind == "fetch" else kind})
            return self.url(kind, text)
        if kind in ("send", "pay", "admin"):
            return self.recipients(kind, text)
        return self.file(kind, text, tree=kind == "delete")

    def file(self, kind: Kind, text: str, *, tree: bool = False) -> bool:
        own = self._own_folders if text not in self._named else ()
        files = paths.files(text, own or self._server_folders)
        # Of several readings, a read can only succeed on one that exists.
        present = [f for f in files if os.path.lexists(f.path)] if kind == "read" and len(files) > 1 else []
        for file in files:
            self.add(
                Effect(kind, file.path, file.aliases, tree, guessed=bool(present) and file not in present)
            )
        if own:
            self.guess_file(text, [kind], self._server_folders)
        return bool(files)

    def move(self, origins: Iterable[str | None], destinations: Iterable[str | None]) -> bool:
        ends = [(kind, text) for text in origins for kind in sorted(FILE_KINDS)]
        ends += [("write", text) for text in destinations]
        added = [text is not None and self.file(kind, text, tree=True) for kind, text in ends]
        return all(added)

    def url(self, kind: Kind, text: str, *, guessed: bool = False) -> bool:
        addresses = urls.addresses(text)
        for url, host, port in addresses:
            self.add(Effect(kind, url=url, host=host, port=port, guessed=guessed))
        return bool(addresses)

    def recipients(self, kind: Kind, text: str) -> bool:
        names = []
        for piece in re.split(r"[,;\n]", re.sub(r'"[^"@]*"\s*<', "<", text)):
            names += _MAIL_ADDRESS.findall(piece) or [piece.strip()]
        for name in filter(None, names):
            self.add(Effect(kind, to=name.casefold().rstrip(".")))
        return any(names)

    def command(self, words: list[str]) -> bool:
        if words:
            self.add(Effect("exec", command=(os.path.basename(words[0]), *words[1:])))
        return bool(words)

    def guess_file(self, text: str, kinds: Iterable[Kind], folders: tuple[str, ...] = ()) -> None:
        for file in paths.files(text, folders or self.folders):
            for kind in kinds:
                if (effect := Effect(kind, file.path, file.aliases, kind == "delete")) not in self.found:
                    self.add(replace(effect, guessed=True))
