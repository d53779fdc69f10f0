"""Selectors: the part of JSONPath that names places in a call's arguments."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

Place = tuple[str | int, ...]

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
        found: list[Any] = [arguments]
        for step in self.steps:
            found = [child for value in found for child in _children(value, step)]
        return found

    def covers(self, place: Place) -> bool:
        """Whether `place` is at or beneath what this selects."""
        return len(place) >= len(self.steps) and all(
            step is None or step == key for step, key in zip(self.steps, place, strict=False)
        )


def _children(value: Any, step: str | int | None) -> Iterator[Any]:
    if isinstance(value, Mapping):
        if step is None:
            yield from value.values()
        elif step in value:
            yield value[step]
    elif isinstance(value, list):
        if step is None:
            yield from value
        elif isinstance(step, int) and step < len(value):
            yield value[step]
