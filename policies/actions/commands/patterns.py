"""Matches a command's words against patterns such as `gh repo edit --visibility=public`.

| In a pattern   | Matches                                                                  |
|----------------|--------------------------------------------------------------------------|
| `a|b*`         | the program, or the next operand. Globs work, and letter case is ignored |
| `...`          | any number of operands                                                   |
| `+`            | the end of the operands that are named, if at least one more follows     |
| `-f|--force`   | an option, anywhere. `--mode=a*` also tests its value                    |
| `!-n`, `!plan` | the absence of an option or an operand                                   |

Which options take a value is not known, so a word that follows an option may be skipped.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import yaml

MAX_OPERANDS = 16  # that are searched for a subcommand
MAX_WORD_LENGTH = 256

_SUBCOMMAND = re.compile(r"[\w:-]+")  # and not a path or a query that a glob matched

Meaning = TypeVar("Meaning")


class Command:
    """A command's words, sorted into options and operands."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.program = re.sub(r"(?<=[a-z])[\d.]*(@.*)?$", "", words[0][:MAX_WORD_LENGTH].lower())
        self.options: list[tuple[str, str]] = []  # each with what would be its value
        self.operands: list[int] = []  # as indexes of `words`
        for index, word in enumerate(words[1:], 1):
            if not word.startswith("-") or word == "-":
                self.operands.append(index)
                continue
            name, equals, value = word.partition("=")
            if not equals and index + 1 < len(words):
                value = words[index + 1]
            self.options.append((name, value))

    def has_option(self, pattern: str) -> bool:
        name, _, values = pattern.partition("=")
        for option, value in self.options:
            if len(name) == 2 and option[1:2] != "-" and name[1] in option and option[1:].isalpha():
                if values and option != name:
                    value = option.partition(name[1])[2] or value  # `-XDELETE`
            elif option != name:
                continue
            if not values or _fits(value, values.split(",")):
                return True
        return False

    def may_be_value(self, index: int) -> bool:
        before = self.words[index - 1]
        return before.startswith("-") and "=" not in before


class Found(NamedTuple, Generic[Meaning]):
    meaning: Meaning
    name: tuple[str, ...]  # the program and its subcommands
    rest: tuple[str, ...]  # every other word


class Table(Generic[Meaning]):
    """Patterns with their meanings. The first that matches wins."""

    def __init__(self, entries: Iterable[tuple[str, Meaning]]) -> None:
        self._entries = [(pattern.split(), meaning) for pattern, meaning in entries]
        self._for_program = functools.lru_cache(maxsize=256)(self._select)

    def find(self, command: Command) -> Found[Meaning] | None:
        for parts, meaning in self._for_program(command.program):
            named = _match(parts, command)
            if named is not None:
                named = [index for index in named if _SUBCOMMAND.fullmatch(command.words[index])]
                name = (command.program, *(command.words[index].lower() for index in named))
                rest = [word for index, word in enumerate(command.words) if index and index not in named]
                return Found(meaning, name, tuple(rest))
        return None

    def programs(self) -> frozenset[str]:
        """The programs that the patterns name, or their globs."""
        return frozenset(name for parts, _ in self._entries for name in parts[0].split("|"))

    def _select(self, program: str) -> list[tuple[list[str], Meaning]]:
        return [
            (parts[1:], meaning) for parts, meaning in self._entries if _fits(program, parts[0].split("|"))
        ]


@functools.cache
def sections(name: str) -> Table[str]:
    """A table in this folder. Each pattern means the name of its section."""
    found = load(Path(__file__).with_name(f"{name}.yaml"))
    return Table((pattern, meaning) for meaning, patterns in found.items() for pattern in patterns)


def load(path: Path) -> Any:
    text = path.read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _match(parts: list[str], command: Command) -> list[int] | None:
    """The indexes of the operands that the pattern names."""
    in_order = []
    for part in parts:
        if part.startswith("!"):
            if _is_present(part[1:], command):
                return None
        elif part.startswith("-"):
            if not _is_present(part, command):
                return None
        else:
            in_order.append(part)
    return _match_operands(in_order, command.operands[:MAX_OPERANDS], command)


def _is_present(part: str, command: Command) -> bool:
    alternatives = part.split("|")
    if part.startswith("-"):
        return any(map(command.has_option, alternatives))
    return any(_fits(command.words[index], alternatives) for index in command.operands[:MAX_OPERANDS])


def _match_operands(parts: list[str], operands: list[int], command: Command) -> list[int] | None:
    if parts in ([], ["..."]):
        return []
    if parts[0] == "+":
        return [] if operands else None
    skips_any = parts[0] == "..."
    wanted, *later = parts[1:] if skips_any else parts
    for position, index in enumerate(operands):
        if _fits(command.words[index], wanted.split("|")):
            named = _match_operands(later, operands[position + 1 :], command)
            if named is not None:
                return [index, *named]
        if not (skips_any or command.may_be_value(index)):
            break
    return None


def _fits(word: str, globs: Iterable[str]) -> bool:
    word = word[:MAX_WORD_LENGTH].lower()
    return any(word == glob or (("*" in glob or "?" in glob) and fnmatchcase(word, glob)) for glob in globs)
