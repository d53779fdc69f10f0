"""Marks the words that differ between the removed and the added lines of a unified diff."""

import difflib
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

MAX_WORDS = 2000  # of one side of one change. Comparing takes time by their square
MAX_COMPARISONS = 8_000_000  # in one diff

_WORD = re.compile(r"\w+|\n|[^\S\n]+|.", re.DOTALL)


class Part(NamedTuple):
    text: str
    is_changed: bool


class Line(NamedTuple):
    sign: str  # `+`, `-`, or what else the line begins with
    parts: list[Part]


def marked(lines: Sequence[str]) -> list[Line]:
    """`lines` are those after a diff's file names."""
    found: list[Line] = []
    budget = MAX_COMPARISONS
    for is_change, group in groupby(lines, key=lambda line: line.startswith(("+", "-"))):
        block = list(group)
        old = _words(block, "-")
        new = _words(block, "+")
        cost = len(old) * len(new)
        if is_change and 0 < cost <= budget and max(len(old), len(new)) <= MAX_WORDS:
            budget -= cost
            same = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
            found += _lines("-", old, {at + n for at, _, size in same for n in range(size)})
            found += _lines("+", new, {at + n for _, at, size in same for n in range(size)})
        else:
            found += [Line(line[:1], [Part(line[1:], False)]) for line in block]
    return found


def _words(block: Sequence[str], sign: str) -> list[str]:
    return _WORD.findall("".join(f"{line[1:]}\n" for line in block if line.startswith(sign)))


def _lines(sign: str, words: Sequence[str], unchanged: set[int]) -> list[Line]:
    lines = []
    parts: list[Part] = []
    for place, word in enumerate(words):
        is_changed = place not in unchanged
        if word == "\n":
            lines.append(Line(sign, parts))
            parts = []
        elif parts and parts[-1].is_changed == is_changed:
            parts[-1] = Part(parts[-1].text + word, is_changed)
        else:
            parts.append(Part(word, is_changed))
    return lines
