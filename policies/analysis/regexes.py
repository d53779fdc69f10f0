"""Reads the regular part of RE2's syntax. RE2 itself can match a text, but cannot say which texts match."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gatewright.errors import GatewrightError

LAST = 0x10FFFF
MAX_REPEATS = 100

Characters = tuple[tuple[int, int], ...]  # inclusive ranges


class Chain(NamedTuple):
    items: "list[Regex]"


class Either(NamedTuple):
    items: "list[Regex]"


class Loop(NamedTuple):
    item: "Regex"


class Step(NamedTuple):
    characters: Characters


class Anchor(NamedTuple):
    at_start: bool


class Boundary(NamedTuple):
    """`\\b`: one neighbour is in `WORD`, and the other is not."""


Regex = Chain | Either | Loop | Step | Anchor | Boundary

WORD: Characters = ((48, 57), (65, 90), (95, 95), (97, 122))
_CLASSES: dict[str, Characters] = {
    "d": ((48, 57),),
    "s": ((9, 10), (12, 13), (32, 32)),
    "w": WORD,
}
_CONTROLS = {"a": 7, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_THIRD_CASES = {"k": "\u212a", "s": "\u017f"}


class UnreadableError(GatewrightError):
    """The pattern uses something, such as `\\B` or `\\pL`, that is not reasoned about."""


def parse(pattern: str) -> Regex:
    """For a pattern that RE2 accepts, with `.` matching every character."""
    return _Reader(pattern).alternatives(folds=False)


class _Reader:
    def __init__(self, pattern: str) -> None:
        self._pattern, self._at = pattern, 0

    def alternatives(self, *, folds: bool) -> Regex:
        chains: list[list[Regex]] = [[]]
        while self._at < len(self._pattern) and not self._take(r"\)"):
            if self._take(r"\|"):
                chains.append([])
            elif flags := self._take(r"\(\?([is]+)\)"):
                folds = folds or "i" in flags[1]
            else:
                chains[-1].append(self._repeated(self._atom(folds)))
        return Either([Chain(chain) for chain in chains])

    def _atom(self, folds: bool) -> Regex:
        if group := self._take(r"\((?:\?(?:([is]*):|P?<\w+>)|(?!\?))"):
            return self.alternatives(folds=folds or "i" in (group[1] or ""))
        if anchor := self._take(r"[$^]|\\[Az]"):
            return Anchor(anchor[0] in ("^", r"\A"))
        if self._take(r"\\b"):
            return Boundary()
        if self._take(r"\."):
            return Step(((0, LAST),))
        if opening := self._take(r"\[\^?"):
            members = self._members(folds)
            return Step(_others(members) if opening[0] == "[^" else members)
        if self._take(r"[(*+?]|\{\d"):
            raise UnreadableError
        return Step(self._member(folds, ranges=False))

    def _repeated(self, item: Regex) -> Regex:
        if not (found := self._take(r"(?:([*+?])|\{(0|[1-9]\d*)(?:(,)(0|[1-9]\d*)?)?\})\??")):
            return item
        least = int(found[2] or found[1] == "+")
        most = (
            1 if found[1] == "?" else int(found[4]) if found[4] else None if found[1] or found[3] else least
        )
        if max(least, most or 0) > MAX_REPEATS:
            raise UnreadableError
        rest: list[Regex] = [Loop(item)] if most is None else [Either([item, Chain([])])] * (most - least)
        return Chain([item] * least + rest)

    def _members(self, folds: bool) -> Characters:
        members: Characters = ()
        while not (members and self._take(r"\]")):
            if self._take(r"\[:"):
                raise UnreadableError
            members += self._member(folds, ranges=True)
        return members

    def _member(self, folds: bool, *, ranges: bool) -> Characters:
        if named := self._take(r"\\([dswDSW])"):
            members = _folded(_CLASSES[named[1].lower()], folds)
            return _others(members) if named[1].isupper() else members
        first = self._character()
        return _folded(((first, self._character() if ranges and self._take(r"-(?!\])") else first),), folds)

    def _character(self) -> int:
        if code := self._take(r"\\x(?:\{(\w+)\}|(\w\w))"):
            return int(code[1] or code[2], 16)
        if control := self._take(r"\\([atnvfr])"):
            return _CONTROLS[control[1]]
        if plain := self._take(r"(?s)\\[^A-Za-z0-9]|[^\\]"):
            return ord(plain[0][-1])
        raise UnreadableError

    def _take(self, regex: str) -> re.Match[str] | None:
        if found := re.compile(regex).match(self._pattern, self._at):
            self._at = found.end()
        return found


def _folded(members: Characters, folds: bool) -> Characters:
    if not folds:
        return members
    if any(last > 127 for _, last in members):
        raise UnreadableError
    letters = {chr(code).lower() for first, last in members for code in range(first, last + 1)}
    cases = "".join(c + c.upper() + _THIRD_CASES.get(c, "") for c in sorted(letters))
    return tuple((ord(c), ord(c)) for c in cases)


def _others(members: Iterable[tuple[int, int]]) -> Characters:
    gaps, start = [], 0
    for first, last in sorted(members):
        if start < first:
            gaps.append((start, first - 1))
        start = max(start, last + 1)
    return (*gaps, (start, LAST)) if start <= LAST else tuple(gaps)
