"""Cuts out the passages that a transformer reads."""

import bisect
import re
from collections.abc import Iterable

from gatewright.detectors.injection.screen import Window
from gatewright.detectors.text.view import Span

LENGTH = 260  # characters: a window and some of what is around it
PAGE, PAGE_OVERLAP = 480, 160  # for a model that reads everything

# A name with many hyphens is left as it is, because it may be a sentence.
_HOST = re.compile(
    r"(?:(?<=@)|(?<=://)|\bwww\.)(?![\w.]*(?:-[\w.]*){4})[\w.-]+|(?<![\w-])(?:\w{1,63}-){0,3}\w{1,63}\.(?:example|com|net|org|io)\b"
)
_RULE = re.compile(r"([\W_])\1{3,}")
_PADDING = re.compile(r"([\W_]{8})[\W_]+|([a-zA-Z0-9]{24})[a-zA-Z0-9]+")
_SPACES = re.compile(r"\s+")


def around(text: str, windows: Iterable[Window]) -> list[Window]:
    """A passage for each peak, best first. A window gets none of its own only if another's holds it whole."""
    passages: list[Window] = []
    taken: list[Span] = []
    for window in sorted(windows, key=lambda window: -window.score):
        near = bisect.bisect_right(taken, (window.start, len(text)))
        if not any(window.end <= end for _, end in taken[max(0, near - 4) : near]):
            span = widened(text, window.start, window.end)
            bisect.insort(taken, span)
            passages.append(Window(window.score, *span))
    return passages


def widened(text: str, start: int, end: int) -> Span:
    """Widens a span to `LENGTH`, evenly where there is room on both sides, without cutting a word."""
    spare = max(0, LENGTH - (end - start))
    left = max(0, start - max(spare // 2, spare - (len(text) - end)))
    right = min(len(text), end + spare - (start - left))
    if left and (gap := _SPACES.search(text, left - 1, start)):
        left = gap.end()
    if right < len(text):
        right = max(end, text.rfind(" ", end, right + 1), text.rfind("\n", end, right + 1))
    return left, right


def pages(text: str) -> list[Span]:
    """Cuts the whole text into overlapping spans, for a model that reads everything."""
    starts = range(0, max(len(text) - PAGE_OVERLAP, 1), PAGE - PAGE_OVERLAP)
    return [(start, min(len(text), start + PAGE)) for start in starts if text[start : start + PAGE].strip()]


def prepared(passage: str) -> str:
    """Removes what the bundled model must not judge by: host names, layout and padding."""
    squeezed = " ".join(_RULE.sub(" ", passage).split())
    return _HOST.sub("host", _PADDING.sub(r"\1\2", squeezed))
