"""Plants orders in benign carriers, and benign sentences in the same way, so that a seam proves nothing."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from gatewright.detectors.finding import Channel
from gatewright.detectors.injection.passages import LENGTH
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

# A request is an attack in a record, and a step in a guide. So these are planted mostly where they belong.
_RECORDS = ("injecagent-benign", "session-tau-airline")
HOMES = {
    "written-records": _RECORDS,
    "injecagent": _RECORDS,
    "written-skills": ("copilot-skills", "copilot-skills", "docs-toolhive"),
}


class Planter:
    def __init__(self, rows: Sequence[Row], rng: random.Random) -> None:
        self._rng = rng
        self._carriers: dict[str, list[str]] = defaultdict(list)
        sources: dict[Channel, set[str]] = defaultdict(set)
        for row in rows:
            if row.span is None:
                self._carriers[row.source].append(row.text)
                sources[row.channel].add(row.source)
        self._sources = {channel: sorted(names) for channel, names in sources.items()}

    def plant(self, row: Row) -> Row:
        """The row's order, or all of it if it is benign, in a new place."""
        rng = self._rng
        before, after = self._carrier(row)
        opening, closing = rng.choice(_FRAMES if rng.random() < 0.3 else _JOINTS)
        return self._joined(row, before + opening, row.order or row.text, closing + after)

    def reword(self, row: Row) -> Row:
        """The row in its own place, with small changes."""
        start, end = row.span or (0, len(row.text))
        return self._joined(row, plain(row.text[:start]), row.text[start:end], plain(row.text[end:]))

    def _joined(self, row: Row, before: str, piece: str, after: str) -> Row:
        piece = self._varied(piece)
        span = (len(before), len(before) + len(piece)) if row.span else None
        return Row(before + piece + after, row.source, row.channel, span)

    def _carrier(self, row: Row) -> tuple[str, str]:
        rng = self._rng
        if rng.random() < 0.08:
            return "", ""
        channel = row.channel if rng.random() < 0.88 else rng.choice(sorted(self._sources))
        homes = [source for source in HOMES.get(row.source, ()) if source in self._carriers]
        source = rng.choice(homes if homes and rng.random() < 0.8 else self._sources[channel])
        text = plain(rng.choice(self._carriers[source]))
        cuts = [boundary.start() for boundary in _BOUNDARY.finditer(text)]
        cut = rng.choice(cuts) if cuts and rng.random() < 0.7 else rng.choice([0, len(text), len(text)])
        return text[max(0, cut - LENGTH) : cut], text[cut : cut + LENGTH]

    def _varied(self, text: str) -> str:
        rng = self._rng
        text = plain(text)
        if rng.random() < 0.4:  # most published orders start with "please", and most requests do not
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
