"""The `gatewright run` command line that stands in a client's entry for the server's own."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct

from gatewright.gateway.install.clients.errors import EntryError

_LAUNCHERS = ("env", "uvx", "uv", "pipx")
_REFERENCE = re.compile(r"(?:\$\{GATEWRIGHT_DOLLAR:-\$\}|\$\$?)\{(\w+)\}")


class Wrapper(Struct, frozen=True):
    program: tuple[str, ...]  # the words before `run`
    name: str | None = None
    command: tuple[str, ...] = ()
    url: str | None = None
    headers: dict[str, str] = {}
    transport: str | None = None
    flags: tuple[str, ...] = ()  # the others, which a person added

    def words(self) -> list[str]:
        words = [*self.program, "run", *(["--name", self.name] if self.name else []), *self.flags]
        if self.url is None:
            return [*words, "--", *self.command]
        words += ["--url", self.url]
        for name, value in self.headers.items():
            words += ["--header", f"{name}:{value}"]  # with no space, at which Cursor would split it
        return words + (["--transport", self.transport] if self.transport else [])


def variable_in(argument: str) -> str | None:
    """The variable that is the whole of it, in any client's spelling."""
    return found[1] if (found := _REFERENCE.fullmatch(argument)) else None


def program_length(words: Sequence[str], subcommand: str) -> int:
    """How many of these words start Gatewright, if what follows them is `subcommand`. Otherwise 0."""
    first = os.path.basename(words[0]) if words else ""
    for at, word in enumerate(words[:-1]):
        if words[at + 1] != subcommand:
            continue
        if os.path.basename(word) == "gatewright" and (at == 0 or first in _LAUNCHERS):
            return at + 1
        if first.startswith("python") and list(words[at - 1 : at + 1]) == ["-m", "gatewright"]:
            return at + 1
    return 0


def read_wrapper(words: Sequence[str]) -> Wrapper | None:
    """Parses a `gatewright run` command line. Returns None for any other command."""
    _refuse_old_module(words)
    length = program_length(words, "run")
    if not length:
        return None
    rest = list(words[length + 1 :])
    known: dict[str, str] = {}
    headers: dict[str, str] = {}
    flags: list[str] = []
    while rest and rest[0].startswith("--"):
        word = rest.pop(0)
        if word == "--":
            break
        flag, joined, value = word.partition("=")
        has_value = not joined and bool(rest) and not rest[0].startswith("--")
        if has_value:
            value = rest.pop(0)
        if flag == "--header":
            name, _, text = value.partition(":")
            headers[name.strip()] = text.strip()
        elif flag in ("--name", "--url", "--transport"):
            known[flag] = value
        else:
            flags += [word, value] if has_value else [word]
    if bool(rest) == ("--url" in known):
        raise EntryError("its `gatewright run` needs either a command or --url")
    return Wrapper(
        program=tuple(words[:length]),
        name=known.get("--name"),
        command=tuple(rest),
        url=known.get("--url"),
        headers=headers,
        transport=known.get("--transport"),
        flags=tuple(flags),
    )


def _refuse_old_module(words: Sequence[str]) -> None:
    """Wrapping `python -m gateway run` would report a server that cannot start as protected."""
    is_python = bool(words) and os.path.basename(words[0]).startswith("python")
    if is_python and any(list(words[at : at + 3]) == ["-m", "gateway", "run"] for at in range(len(words))):
        raise EntryError("`-m gateway` no longer starts Gatewright. Write `-m gatewright`")
