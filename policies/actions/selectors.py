"""Selectors: the part of JSONPath that names places in a call's arguments."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

Place = tuple[str | int, ...]

MISSING = object()

_STEP = re.compile(r"""\.(?P<key>[^.\[\]*\s]+)|\[(?P<index>\d+)\]|\[(['"])(?P<quoted>.*?)\3\]|\[\*\]|\.\*""")


class Selector(Struct, frozen=True):
    text: str
    steps: tuple[str | int | None, ...]  # None is the wildcard

    @classmethod
    def parse(cls, text: str) -> "Selector":
        steps: list[str | int | None] = []
        position = 1
        while step := _STEP.match(text, position):
            steps.append(int(step["index"]) if step["index"] else step["key"] or step["quoted"])
            position = step.end()
        if not text.startswith("$") or position != len(text) or not steps:
            raise ValueError(f"{text!r} is not a selector; write it like $.path, $.files[*].name or $['a b']")
        return cls(text, tuple(steps))

    def find(self, arguments: Mapping[str, Any]) -> list[Any]:
        return [value for value in self.find_with_gaps(arguments) if value is not MISSING]

    def find_with_gaps(self, arguments: Mapping[str, Any]) -> list[Any]:
        """With `MISSING` for each branch that ends early, as `$.items[*].price` does at an unpriced item."""
        found: list[Any] = [arguments]
        for step in self.steps:
            found = [child for value in found for child in _children(value, step)]
        return found

    def covers(self, place: Place) -> bool:
        """Whether `place` is at or beneath what this selects."""
        if None not in self.steps:
            return place[: len(self.steps)] == self.steps
        return len(place) >= len(self.steps) and all(
            step is None or step == key for step, key in zip(self.steps, place, strict=False)
        )


def _children(value: Any, step: str | int | None) -> Iterable[Any]:
    if isinstance(value, list):
        if step is None:
            return value
        return [value[step] if isinstance(step, int) and step < len(value) else MISSING]
    if isinstance(value, (dict, Mapping)):  # the abstract check is slow
        return value.values() if step is None else [value.get(step, MISSING)]
    return [MISSING]
