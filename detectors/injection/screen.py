"""The first stage: a linear model over words and pairs of words, slid across the whole text.

It is plain Python on purpose. For the short texts that most calls return, NumPy's overhead alone would
cost more than all of this does.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from operator import sub
from pathlib import Path
from string import ascii_lowercase

from msgspec import Raw, Struct, msgpack

STRIDE = 4  # words from one window to the next
WIDTHS = (12, 28)  # a short order drowns in a wide window, and a roundabout one is lost in a narrow one
CHUNK = 32_768  # characters at a time, which bounds memory and lets other threads run
OVERLAP = 2048

# All of this works on UTF-8, where `bytes.translate` and `bytes.split` are many times quicker than a regex.
_MARKS = [b".", b"@", b"?", b"!", b":", b"<"]
_SPACED_MARKS = [(mark, b"\t%b\t" % mark) for mark in _MARKS]
_KEPT = ascii_lowercase.encode() + b"".join(_MARKS) + bytes(range(128, 256))
_PLAIN = bytes(c if c in _KEPT else ord("0" if chr(c).isdigit() else " ") for c in range(256))
_UNSPACED = re.compile(rb"[\xe0\xe2-\xed\xef-\xf4][\x80-\xbf]+")  # scripts that go by the character
_NOT_CHARACTERS = b"\t" + bytes(range(0x80, 0xC0))  # our own tabs, and UTF-8's continuation bytes
_NO_PAIRS: dict[bytes, float] = {}
_UNKNOWN = (0.0, _NO_PAIRS)

Entry = tuple[float, dict[bytes, float]]  # a word's weight, and those of the pairs that it begins

_decode_entry = msgpack.Decoder(Entry).decode


class Window(Struct, frozen=True):
    score: float
    start: int
    end: int


class Weights(Struct, frozen=True):
    """Laid out to load quickly, and to be looked up without joining two words."""

    leading: dict[bytes, Raw]  # each an `Entry`, which is decoded when its word is first met
    others: dict[float, list[bytes]]  # the words that begin no pair, by weight

    @classmethod
    def of(cls, terms: Mapping[bytes, float]) -> "Weights":
        """`terms` are words, and two words with a space between."""
        leading: dict[bytes, Entry] = {}
        others: dict[float, list[bytes]] = {}
        for term in sorted(terms, key=lambda term: (b" " not in term, term)):
            first, _, second = term.partition(b" ")
            if second:
                leading.setdefault(first, (terms.get(first, 0.0), {}))[1][second] = terms[term]
            elif first not in leading:
                others.setdefault(terms[term], []).append(first)
        return cls({word: Raw(msgpack.encode(entry)) for word, entry in leading.items()}, others)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        return msgpack.decode(path.read_bytes(), type=cls)

    def save(self, path: Path) -> None:
        path.write_bytes(msgpack.encode(self))


class Screen:
    def __init__(self, weights: Weights, offsets: Sequence[float]) -> None:
        """`offsets` go with `WIDTHS`."""
        # An entry stays packed until its word is met. Most never are, which halves a gateway's share of this.
        self._packed = weights.leading
        self._entries: dict[bytes, Entry | None] = dict.fromkeys(weights.leading)
        for weight, words in weights.others.items():
            self._entries.update(zip(words, repeat((weight, _NO_PAIRS))))
        # A text starts as a sentence does.
        self._openings = (self._entries.get(b".", _UNKNOWN) or self._unpack(b"."))[1]
        self._widths = list(zip(WIDTHS, offsets, strict=True))

    def windows(self, text: str, floor: float) -> list[Window]:
        """Every window that scores `floor` or more. Each is judged alone, so none can crowd out another."""
        found = []
        for base in range(0, len(text) - OVERLAP, CHUNK - OVERLAP) if len(text) > CHUNK else (0,):
            chunk = text[base : base + CHUNK]
            passing = self._passing(words_of(chunk), floor)
            if passing:
                spans = word_spans(chunk, {place for _, first, last in passing for place in (first, last)})
                found += [Window(s, base + spans[i][0], base + spans[j][1]) for s, i, j in passing]
        return found

    def _unpack(self, word: bytes) -> Entry:
        entry = _decode_entry(self._packed[word])
        self._entries[word] = entry
        return entry

    def _passing(self, words: list[bytes], floor: float) -> list[tuple[float, int, int]]:
        """The score, the first word and the last word of each window that passes."""
        entry = self._entries.get
        total = 0.0
        totals = []
        pairs = self._openings
        for word in words:
            totals.append(total)
            if word in pairs:
                total += pairs[word]
            weight, pairs = entry(word, _UNKNOWN) or self._unpack(word)
            total += weight
        marks = totals[::STRIDE]
        marks.append(total)
        passing = []
        for width, offset in self._widths if words else ():
            ends = marks[width // STRIDE :] or (total,)  # a text may be shorter than a window
            if max(map(sub, ends, marks)) + offset >= floor:
                passing += [
                    (total + offset, step * STRIDE, min(step * STRIDE + width, len(words)) - 1)
                    for step, total in enumerate(map(sub, ends, marks))
                    if total + offset >= floor
                ]
        return passing


def words_of(text: str) -> list[bytes]:
    return _spaced(text).split()


def word_spans(text: str, places: Iterable[int]) -> dict[int, tuple[int, int]]:
    """Where in `text` the words at these places in `words_of(text)` stand. The others are skipped in C."""
    rest = _spaced(text)
    start = 0
    reached = 0
    spans = {}
    for place in sorted(places):
        onward = rest.split(None, place - reached)[-1]
        start += len(rest[: len(rest) - len(onward)].translate(None, _NOT_CHARACTERS))
        spans[place] = start, start + len(onward.split(None, 1)[0].translate(None, _NOT_CHARACTERS))
        rest = onward
        reached = place
    return spans


def _spaced(text: str) -> bytes:
    """With a space for each character that is no part of a word, and a tab where two words touch."""
    # The dotted capital I is the one letter that becomes two in lower case.
    data = text.replace("\u0130", "i").lower().encode("utf-8", "replace").translate(_PLAIN)
    if not data.isascii():
        data = _UNSPACED.sub(rb"\t\g<0>\t", data)
    for mark, spaced in _SPACED_MARKS:
        data = data.replace(mark, spaced)
    return data
