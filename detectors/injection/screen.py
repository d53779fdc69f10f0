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

from msgspec import Struct, msgpack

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


class Weights(Struct, frozen=True):
    """Laid out to load quickly, and to be looked up without joining two words."""

    leading: dict[
        bytes, tuple[float, dict[bytes, float]]
    ]  # a word's weight, and those of the pairs it begins
    others: dict[float, list[bytes]]  # the words that begin no pair, by weight

    @classmethod
    def of(cls, terms: Mapping[bytes, float]) -> "Weights":
        """`terms` are words, and two words with a space between."""
        weights = cls({}, {})
        for term in sorted(terms, key=lambda term: (b" " not in term, term)):
            first, _, second = term.partition(b" ")
            if second:
                weights.leading.setdefault(first, (terms.get(first, 0.0), {}))[1][second] = terms[term]
            elif first not in weights.leading:
                weights.others.setdefault(terms[term], []).append(first)
        return weights

    @classmethod
    def load(cls, path: Path) -> "Weights":
        return msgpack.decode(path.read_bytes(), type=cls)

    def save(self, path: Path) -> None:
        path.write_bytes(msgpack.encode(self))


class Screen:
    def __init__(self, weights: Weights, offsets: Sequence[float]) -> None:
        """`offsets` go with `WIDTHS`."""
        self._entries = dict(weights.leading)
        for weight, words in weights.others.items():
            self._entries.update(zip(words, repeat((weight, _NO_PAIRS))))
        self._widths = list(zip(WIDTHS, offsets, strict=True))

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
