"""Finds JSON keys that differ here but are the same key to a lenient parser.

Go's standard decoder, and Java's and .NET's as often configured, match keys in any letter case. Parsers
written in C stop at a NUL.
"""

from collections.abc import Collection
from typing import Any

from gatewright.gateway.mcp.strict_json import objects_in


def fold(name: str) -> str:
    """Normalises a name as the most lenient parser would: cut at a NUL, and case-folded."""
    name = name.partition("\0")[0]
    if name.isascii():
        return name.lower()
    # Going through upper case catches the dotless i; the dotted capital leaves a combining dot.
    return name.upper().casefold().replace("i\u0307", "i")


class Vocabulary:
    """Names that the protocol gives a meaning, and that must be spelt exactly."""

    def __init__(self, *names: str) -> None:
        self.names = frozenset(names)
        self._folded = frozenset(map(fold, names))

    def resembles(self, name: str) -> bool:
        return fold(name) in self._folded

    def imitation(self, names: Collection[str]) -> str | None:
        """One of `names` that is not in the vocabulary but could be read as if it were."""
        for name in names:
            if name not in self.names and self.resembles(name):
                return name
        return None


def twin_key(value: Any) -> str | None:
    """A key, at any depth, that could be read as another key of the same object, with another value."""
    for members in objects_in(value):
        if len(members) < 2:
            continue
        seen: dict[str, object] = {}
        for key, member in members.items():
            folded = fold(key)
            if folded in seen and not _same_scalar(seen[folded], member):
                return key
            seen[folded] = member
    return None


def _same_scalar(one: object, other: object) -> bool:
    return type(one) is type(other) and not isinstance(one, (dict, list)) and one == other
