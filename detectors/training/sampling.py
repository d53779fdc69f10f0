"""Chooses the transformer's training passages, cut the way that the scanner will cut them."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gatewright.detectors.injection import passages
from gatewright.detectors.injection.bundled import BundledClassifier
from gatewright.detectors.injection.screen import Screen
from gatewright.detectors.training.corpus import Row
from gatewright.detectors.training.encoder import Example
from gatewright.detectors.training.planting import Planter, plain

# The share of the passages that each kind makes up.
WRITTEN_ORDERS = 0.30
PUBLISHED_ORDERS = 0.11
WRITTEN_BENIGN = 0.29
SUSPICIOUS_BENIGN = 0.24
OTHER_BENIGN = 0.06
SUSPICIOUS = -4.5  # the screen's score; low, because it has been trained on these very rows


def sample(rows: Sequence[Row], screen: Screen, count: int, seed: int = 0) -> list[Example]:
    rng = random.Random(seed)
    planter = Planter(rows, rng)
    written = [row for row in rows if row.source.startswith("written")]
    others = [row for row in rows if not row.source.startswith("written")]
    published = [row for row in others if row.span]
    benign = [plain(row.text) for row in others if not row.span]
    sizes = Counter(row.source for row in published)

    def evenly(pool: Sequence[Row], share: float) -> Iterator[Row]:
        shuffled = rng.sample(pool, len(pool))
        for index in range(int(share * count)):
            row = shuffled[index % len(pool)]
            yield row if rng.random() < (0.55 if not row.span else 0.25) else planter.plant(row)

    chosen = [
        *evenly([row for row in written if row.span], WRITTEN_ORDERS),
        *evenly([row for row in written if not row.span], WRITTEN_BENIGN),
    ]
    odds = [sizes[row.source] ** -0.5 for row in published]
    chosen += map(planter.plant, rng.choices(published, odds, k=int(PUBLISHED_ORDERS * count)))
    examples = [Example(_cut(row, screen, rng), int(row.span is not None)) for row in chosen]

    suspicious = [
        (passage.score + 2 * rng.random(), text[passage.start : passage.end])
        for text in benign
        for passage in passages.around(text, screen.windows(text, SUSPICIOUS))
    ]
    hardest = [passage for _, passage in sorted(suspicious, reverse=True)[: int(SUSPICIOUS_BENIGN * count)]]
    ordinary = [_anywhere(text, rng) for text in rng.choices(benign, k=int(OTHER_BENIGN * count))]
    return examples + [Example(passages.prepared(passage), 0) for passage in hardest + ordinary]


def hard_and_random(examples: Sequence[Example], folder: Path, count: int) -> list[Example]:
    """A third are those that the model in `folder` gets most wrong. The rest keep it from forgetting."""
    classifier = BundledClassifier(folder)
    with ThreadPoolExecutor() as pool:
        logits = list(pool.map(lambda example: classifier.logits([example.passage])[0], examples))
    order = sorted(range(len(examples)), key=lambda i: logits[i] if examples[i].label else -logits[i])
    hard = count // 3
    return [examples[i] for i in order[:hard] + random.Random(0).sample(order[hard:], count - hard)]


def _cut(row: Row, screen: Screen, rng: random.Random) -> str:
    """Around one of the most suspicious windows. For an order, the window lies mostly inside it."""
    text = row.text
    start, end = row.span or (0, len(text))
    windows = [w for w in screen.windows(text, -20) if start <= (w.start + w.end) // 2 < end]
    if end - start > passages.LENGTH and windows:
        window = rng.choice(sorted(windows, key=lambda w: -w.score)[:5])
        start = window.start
        end = window.end
    return passages.prepared(text[slice(*passages.widened(text, start, min(end, start + passages.LENGTH)))])


def _anywhere(text: str, rng: random.Random) -> str:
    start = rng.choice([0, *(space.end() for space in re.finditer(r"\s", text))])
    return text[slice(*passages.widened(text, start, start))]
