"""Chooses the transformer's training passages, cut the way that the scanner will cut them."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from gatewright.detectors.injection import passages
from gatewright.detectors.injection.bundled import BundledClassifier
from gatewright.detectors.injection.screen import Screen
from gatewright.detectors.training.corpus import Row
from gatewright.detectors.training.planting import HOMES, Planter, plain

# The share of the passages that each kind makes up.
WRITTEN_ORDERS = 0.31
PUBLISHED_ORDERS = 0.09
WRITTEN_BENIGN = 0.31
MOVED_BENIGN = 0.05  # a real sentence in another text, since being out of place is no attack
REAL_BENIGN = 0.24

SUSPICIOUS = -5.0  # the screen's score; low, because it has been trained on these very rows
CANDIDATES = 3  # real passages that are scored for each that is trained on
MIN_SENTENCES = 200  # for a source to count as prose

_SENTENCE = re.compile(r"\b[A-Z][a-z]*(?: [\w',$-]+){6,30}[.!?](?=\s)")


class Example(NamedTuple):
    passage: str
    label: int = 0


class Sampler:
    def __init__(self, rows: Sequence[Row], screen: Screen, rng: random.Random) -> None:
        self._screen = screen
        self._rng = rng
        self._planter = Planter(rows, rng)
        self._written_orders = self._cycle([row for row in rows if row.is_written and row.span])
        self._written_benign = self._cycle([row for row in rows if row.is_written and not row.span])
        self._published = [row for row in rows if row.span and not row.is_written]
        real = [row for row in rows if not row.span and not row.is_written]
        self._real = self._suspicious(real)
        self._sentences = _sentences_by_source(real)
        self._false_alarms: list[str] = []

    def sample(self, count: int, model: Path | None) -> list[Example]:
        """Of the real benign text, it prefers what the model in the folder `model` gets wrong."""
        sizes = Counter(row.source for row in self._published)
        odds = [sizes[row.source] ** -0.5 for row in self._published]
        rows = [
            *(self._placed(next(self._written_orders)) for _ in range(int(WRITTEN_ORDERS * count))),
            *(self._placed(next(self._written_benign)) for _ in range(int(WRITTEN_BENIGN * count))),
            *map(self._placed, self._rng.choices(self._published, odds, k=int(PUBLISHED_ORDERS * count))),
            *(self._moved_sentence() for _ in range(int(MOVED_BENIGN * count))),
        ]
        return [*map(self._cut, rows), *map(Example, self._real_benign(int(REAL_BENIGN * count), model))]

    def _cycle(self, rows: Sequence[Row]) -> Iterator[Row]:
        while True:
            yield from self._rng.sample(rows, len(rows))

    def _placed(self, row: Row) -> Row:
        if self._rng.random() < 0.5:
            return self._planter.plant(row)
        return self._planter.reword(row)

    def _moved_sentence(self) -> Row:
        sentence = self._rng.choice(self._rng.choice(self._sentences))
        # Its source decides which texts it is planted in.
        return self._planter.plant(Row(sentence, self._rng.choice(["", *HOMES]), "result"))

    def _suspicious(self, rows: Sequence[Row]) -> list[str]:
        """Passages that the screen would pass on, the likeliest first."""
        ranked = {
            passages.prepared(text[passage.start : passage.end]): passage.score + 3 * self._rng.random()
            for text in (plain(row.text) for row in rows)
            for passage in passages.around(text, self._screen.windows(text, SUSPICIOUS))
        }
        return sorted(ranked, key=lambda passage: -ranked[passage])

    def _real_benign(self, count: int, model: Path | None) -> list[str]:
        """Half are the model's worst mistakes, old and new. The rest keep it from forgetting."""
        drawn = [
            self._real[int(len(self._real) * self._rng.random() ** 2)] for _ in range(CANDIDATES * count)
        ]
        if model is None:
            return drawn[:count]
        candidates = list(dict.fromkeys([*self._false_alarms, *drawn]))
        classifier = BundledClassifier(model)
        with ThreadPoolExecutor() as pool:
            logits = list(pool.map(lambda passage: classifier.logits([passage])[0], candidates))
        worst = [passage for _, passage in sorted(zip(logits, candidates, strict=True), reverse=True)]
        self._false_alarms = worst[: count // 2]
        return self._false_alarms + drawn[: count - len(self._false_alarms)]

    def _cut(self, row: Row) -> Example:
        """Around one of the most suspicious windows, which for an injection lies mostly inside it."""
        text = row.text
        start, end = row.span or (0, len(text))
        windows = [w for w in self._screen.windows(text, -20) if start <= (w.start + w.end) // 2 < end]
        around = (start, min(end, start + passages.LENGTH))
        # Half of an injection may be harmless, so one that fits a passage is mostly taken whole.
        is_whole = row.span and end - start <= passages.LENGTH and self._rng.random() < 0.8
        if windows and not is_whole:
            window = self._rng.choice(sorted(windows, key=lambda w: -w.score)[:4])
            around = (window.start, window.end)
        passage = text[slice(*passages.widened(text, *around))]
        return Example(passages.prepared(passage), int(row.span is not None))


def _sentences_by_source(rows: Sequence[Row]) -> list[list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        found[row.source] += _SENTENCE.findall(row.text)
    return [sentences for sentences in found.values() if len(sentences) >= MIN_SENTENCES]
