"""Loads `programs.yaml`, and splits a command's words into options and operands by it."""

import functools
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import yaml

from gatewright.policies.actions.shell.values import Value

SYSTEM_FOLDERS = frozenset({"/bin", "/sbin", "/usr/bin", "/usr/sbin"})
_GNU_NAMES = frozenset(
    f"g{name}"
    for name in (
        "rm",
        "mv",
        "cp",
        "ln",
        "dd",
        "cat",
        "tee",
        "env",
        "find",
        "grep",
        "head",
        "tail",
        "xargs",
        "shred",
    )
)


class Program(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    operands: str = "guess*"
    flags: str = ""
    options: dict[str, str] = {}
    given: dict[str, str] = {}
    recursive: str = ""
    commands: "dict[str, Program]" = {}
    does: str = ""
    special: str = ""
    dialect: str | None = None
    lenient: bool = False
    ordered: bool = False
    opaque: bool = False

    @functools.cached_property
    def spellings(self) -> dict[str, tuple[str, str]]:
        """From each spelling of an option to its last one, and to its role if it takes a value."""
        groups = [
            (role, group.split())
            for role, row in [("", self.flags), *self.options.items()]
            for group in row.split(",")
        ]
        return {name: (names[-1], role) for role, names in groups for name in names}

    @functools.cached_property
    def subcommands(self) -> "dict[str, Program]":
        return _by_name(self.commands)

    def roles(self, arguments: "Arguments") -> list[str]:
        """Those of the operands, which some options change."""
        for condition, roles in self.given.items():
            if all(arguments.has(*names.split()) for names in condition.split(",")):
                return roles.split()
        return self.operands.split()


class Option(NamedTuple):
    name: str
    role: str = ""
    value: Value | None = None
    listed: bool = True


class Arguments(NamedTuple):
    options: list[Option]
    operands: list[Value]

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def values(self, *names: str) -> list[Value]:
        return [option.value for option in self.options if option.name in names and option.value]


def usual_name(word: str) -> str:
    """macOS finds `RM` as `rm`, and Homebrew installs GNU's as `grm`."""
    name = os.path.basename(word)
    if name in _programs():
        return name
    name = name.lower()
    return name[1:] if name in _GNU_NAMES else name


def look_up(word: str) -> Program | None:
    """`python3.12` is `python`."""
    name, programs = os.path.basename(word), _programs()
    return (
        programs.get(name)
        or programs.get(name.partition("@")[0].rstrip("0123456789."))
        or programs.get(name.partition(".")[0] + ".*")
    )


def read_arguments(program: Program, words: Sequence[Value], *, ordered: bool = False) -> Arguments:
    """As `getopt_long` would. If `ordered`, the first operand ends the options."""
    ordered = ordered or program.ordered or bool(program.commands) or "command*" in program.operands
    found = Arguments([], [])
    pending = list(reversed(words))
    while pending:
        word = pending.pop()
        is_option = word.text.startswith("-") and word.text != "-"
        if word.text == "--" or (ordered and not is_option):
            found.operands.extend([word] * (word.text != "--") + pending[::-1])
            break
        if not is_option:
            found.operands.append(word)
        elif word.text.startswith("--") or word.text in program.spellings:
            found.options.append(_long(program, word, pending))
        else:
            found.options.extend(_cluster(program, word, pending))
    return found


def _long(program: Program, word: Value, pending: list[Value]) -> Option:
    spelling, equals, text = word.text.partition("=")
    attached = word.saying(text) if equals else None
    meanings = {program.spellings[spelling]} if spelling in program.spellings else set()
    meanings = meanings or {m for name, m in program.spellings.items() if name.startswith(spelling)}
    if len(meanings) != 1:
        return Option(spelling, "guess", attached, listed=False)
    name, role = meanings.pop()
    # An abbreviation may be the whole name of an option that the table lacks.
    listed = spelling in program.spellings
    if role and not role.endswith("?") and not equals and pending:
        attached = pending.pop()
    return Option(name, role.rstrip("?") or "data", attached, listed)


def _cluster(program: Program, word: Value, pending: list[Value]) -> list[Option]:
    options: list[Option] = []
    for index, letter in enumerate(word.text[1:64], 2):
        name, role = program.spellings.get(f"-{letter}", (f"-{letter}", ""))
        if role:
            rest = word.text[index:]
            value = word.saying(rest) if rest else pending.pop() if pending and role[-1] != "?" else None
            return [*options, Option(name, role.rstrip("?"), value)]
        options.append(Option(name, listed=f"-{letter}" in program.spellings))
    return options if len(word.text) <= 64 else [*options, Option(word.text, listed=False)]


def program_names() -> Collection[str]:
    return _programs().keys()


def _by_name(rows: dict[str, Program]) -> dict[str, Program]:
    return {name: program for names, program in rows.items() for name in names.split()}


@functools.cache
def _programs() -> dict[str, Program]:
    text = Path(__file__).with_name("programs.yaml").read_text(encoding="utf-8")
    rows = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return _by_name(msgspec.convert(rows, dict[str, Program]))
