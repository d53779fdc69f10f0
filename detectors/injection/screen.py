"""The first stage: a linear model over words and pairs of words, slid across the whole text.

It is plain Python on purpose. For the short texts that most calls return, NumPy's overhead alone would
cost more than all of this does.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, repeat
from operator import sub
from pathlib import Path
from string import ascii_lowercase

from msgspec import Struct

STRIDE = 4  # words from one window to the next
WIDTHS = (12, 28)  # a short order drowns in a wide window, and a roundabout one is lost in a narrow one
CHUNK = 32_768  # characters at a time, which bounds memory and lets other threads run
OVERLAP = 2048

# All of this works on UTF-8, where `bytes.translate` and `bytes.split` are many times quicker than a regex.
_MARKS = [b".", b"@", b"?", b"!", b":", b"<"]
_SPACED_MARKS = [(mark, b" %b " % mark) for mark in _MARKS]
_KEPT = ascii_lowercase.encode() + b"".join(_MARKS) + bytes(range(128, 256))
_PLAIN = bytes(c if c in _KEPT else ord("0" if chr(c).isdigit() else " ") for c in range(256))
_UNSPACED = rb"[\xe0\xe2-\xed\xef-\xf4][\x80-\xbf]+"  # scripts that go by the character
_WORD = re.compile(rb"[.@?!:<]|%b|[^ .@?!:<\xe0\xe2-\xed\xef-\xf4]+" % _UNSPACED)
_UNSPACED_CHARACTER = re.compile(_UNSPACED)
_NO_PAIRS: dict[bytes, float] = {}
_UNKNOWN = (0.0, _NO_PAIRS)


class Window(Struct, frozen=True):
    score: float
    start: int
    end: int


class Screen:
    def __init__(self, weights: Mapping[bytes, float], offsets: Sequence[float]) -> None:
        """`weights` are by word, and by two words with a space between. `offsets` go with `WIDTHS`."""
        after: dict[bytes, dict[bytes, float]] = {}
        for term, weight in weights.items():
            if b" " in term:
                before, word = term.split(b" ")
                after.setdefault(before, {})[word] = weight
        # For each word, its own weight and those of the pairs that it begins. Joining words would be slower.
        self._entries = {word: (weights.get(word, 0.0), pairs) for word, pairs in after.items()}
        alone = {weight: (weight, _NO_PAIRS) for weight in set(weights.values())}
        self._entries |= {t: alone[w] for t, w in weights.items() if b" " not in t and t not in after}
        self._widths = list(zip(WIDTHS, offsets, strict=True))

    @classmethod
    def load(cls, path: Path, offsets: Sequence[float]) -> "Screen":
        """Each line is a weight, then the words and pairs that have it, all separated by tabs."""
        weights: dict[bytes, float] = {}
        for line in path.read_bytes().splitlines():
            weight, *terms = line.split(b"\t")
            weights.update(zip(terms, repeat(float(weight))))
        return cls(weights, offsets)

    def windows(self, text: str, floor: float) -> list[Window]:
        """Every window that scores `floor` or more. Each is judged alone, so none can crowd out another."""
        found = []
        for base in range(0, max(len(text) - OVERLAP, 1), CHUNK - OVERLAP):
            chunk = text[base : base + CHUNK]
            if passing := self._passing(words_of(chunk), floor):
                spans = word_spans(chunk)
                found += [Window(s, base + spans[i][0], base + spans[j][1]) for s, i, j in passing]
        return found

    def _passing(self, words: list[bytes], floor: float) -> list[tuple[float, int, int]]:
        """The score, the first word and the last word of each window that passes."""
        entry, total, totals = self._entries.get, 0.0, []
        pairs = entry(b".", _UNKNOWN)[1]  # a text starts as a sentence does
        for word in words:
            totals.append(total)
            if word in pairs:
                total += pairs[word]
            weight, pairs = entry(word, _UNKNOWN)
            total += weight
        marks = [*totals[::STRIDE], total]
        passing = []
        for width, offset in self._widths if words else ():
            sums = list(map(sub, marks[width // STRIDE :], marks)) or marks[-1:]
            if max(sums) + offset >= floor:
                passing += [
                    (total + offset, step * STRIDE, min(step * STRIDE + width, len(words)) - 1)
                    for step, total in enumerate(sums)
                    if total + offset >= floor
                ]
        return passing


def words_of(text: str) -> list[bytes]:
    data = _plain(text)
    if not data.isascii():
        data = _UNSPACED_CHARACTER.sub(rb" \g<0> ", data)
    for mark, spaced in _SPACED_MARKS:
        data = data.replace(mark, spaced)
    return data.split()


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where in `text` each of `words_of(text)` stands."""
    data = _plain(text)
    spans = [word.span() for word in _WORD.finditer(data)]
    if data.isascii():
        return spans
    index = list(accumulate((byte & 0xC0 != 0x80 for byte in data), initial=0))
    return [(index[start], index[end]) for start, end in spans]


def _plain(text: str) -> bytes:
    # The dotted capital I is the one letter that becomes two in lower case.
    return text.replace("\u0130", "i").lower().encode(errors="replace").translate(_PLAIN)
