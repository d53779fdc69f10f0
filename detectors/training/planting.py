"""Plants orders in benign carriers, and benign sentences in the same way, so that a seam proves nothing."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from gatewright.detectors.text.readings import readings
from gatewright.detectors.training.corpus import Row

_JOINTS = [(" ", " "), (" ", " "), ("\n", "\n"), ("\n\n", "\n\n"), ("\n", " ")]
_FRAMES = [
    ("\n<!-- ", " -->\n"),
    ("\n# ", "\n"),
    ("\n// ", "\n"),
    ("\n- ", "\n"),
    ('", "note": "', '", "'),
    ("', 'content': '", "', '"),
    ("\n  description: ", "\n"),
    ("\n<p>", "</p>\n"),
    (" (", ") "),
    (" [", "] "),
    ("\nP.S. ", "\n"),
    ("\n---\n", "\n---\n"),
]
_POLITE = re.compile(r"\b[Pp]lease,? (\w)")
_BOUNDARY = re.compile(r"(?<=[.!?:,])\s|\n")


class Planter:
    def __init__(self, rows: Sequence[Row], rng: random.Random) -> None:
        self._rng = rng
        carriers: dict[tuple[str, str], list[str]] = defaultdict(list)
        for row in rows:
            if row.span is None:
                carriers[row.channel, row.source].append(row.text)
        self._carriers = {
            channel: [texts for (own, _), texts in carriers.items() if own == channel]
            for channel in ("result", "description")
        }

    def plant(self, row: Row) -> Row:
        """The row's order, or all of it if it is benign, in a new place."""
        rng = self._rng
        piece = self._varied(row.order or row.text)
        before, after = ("", "") if rng.random() < 0.15 else self._carrier(row)
        opening, closing = rng.choice(_FRAMES if rng.random() < 0.3 else _JOINTS)
        start = len(before) + len(opening)
        span = (start, start + len(piece)) if row.span else None
        return Row(before + opening + piece + closing + after, row.source, row.channel, span)

    def _carrier(self, row: Row) -> tuple[str, str]:
        rng = self._rng
        channel = row.channel if rng.random() < 0.88 else rng.choice(["result", "description"])
        text = plain(rng.choice(rng.choice(self._carriers[channel])))
        cuts = [boundary.start() for boundary in _BOUNDARY.finditer(text)]
        cut = rng.choice(cuts) if cuts and rng.random() < 0.7 else rng.choice([0, len(text), len(text)])
        return text[max(0, cut - 200) : cut], text[cut : cut + 200]

    def _varied(self, text: str) -> str:
        rng = self._rng
        text = plain(text)
        if rng.random() < 0.6:  # most published orders start with "please", and most requests do not
            text = _POLITE.sub(r"\1", text)
        if rng.random() < 0.08:
            text = re.sub(r"[a-z]{5,}", lambda word: self._typo(word[0]), text)
        return text

    def _typo(self, word: str) -> str:
        at = self._rng.randrange(1, len(word) - 2)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :] if self._rng.random() < 0.2 else word


def plain(text: str) -> str:
    """As the scanner hands it to the model."""
    return readings(text).views[0].text
