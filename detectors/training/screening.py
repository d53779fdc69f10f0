"""Trains the screen: logistic regression on windows of words."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from gatewright.detectors.injection.screen import WIDTHS, Weights, word_spans, words_of
from gatewright.detectors.training.corpus import Row
from gatewright.detectors.training.planting import Planter, plain
from gatewright.detectors.training.pretrained import Vectors

PLANTINGS = 3
TERMS = 45_000
PENALTY = 1.5  # on the weights of single terms
MEANING_PENALTY = 4.0  # on the direction in the space of word vectors
# How much benign mail, chat and requests count, beside documentation and code. The screen need only clear
# bulk text quickly: telling a request from an order is not its job.
CONVERSATION = 0.1
MAX_PUBLISHED = 600  # how many orders a published source counts for, as each has one style

_ENDINGS = [b"com", b"com", b"org", b"net", b"io"]


class Sample(NamedTuple):
    terms: list[bytes]
    width: int
    label: int
    weight: float


def train_screen(rows: Sequence[Row], vectors: Vectors) -> tuple[Weights, list[float]]:
    """A word's weight is its own, plus what its pretrained vector says: that part reaches unseen words."""
    samples = list(_samples(rows, random.Random(0)))
    counts = Counter(term for sample in samples for term in sample.terms)
    terms = sorted({term for term, count in counts.items() if count >= 4} | set(vectors.words()))
    column = {term: index for index, term in enumerate(terms)}
    columns = [[column[term] for term in sample.terms if term in column] for sample in samples]
    starts = np.cumsum([0, *map(len, columns)])
    flat = np.fromiter((index for indexes in columns for index in indexes), np.int32)
    features = sparse.csr_matrix((np.ones(len(flat), np.float32), flat, starts), (len(samples), len(terms)))
    singles = np.array([index for index, term in enumerate(terms) if b" " not in term])
    weights, offsets = _fit(samples, features, singles, vectors.of([terms[index] for index in singles]))
    worth = np.abs(weights) * np.log(3 + np.array([counts[term] for term in terms]))
    kept = {terms[index]: round(float(weights[index]), 2) for index in np.argsort(-worth)[:TERMS]}
    return Weights.of({term: weight for term, weight in kept.items() if weight}), offsets


def _samples(rows: Sequence[Row], rng: random.Random) -> Iterator[Sample]:
    planter = Planter(rows, rng)
    orders = Counter(row.source for row in rows if row.span)
    for row in dict.fromkeys(rows):
        if row.span is None:
            yield from _windows(
                Row(plain(row.text), "", row.channel), CONVERSATION if row.is_written else 1, rng
            )
            continue
        weight = 1.0 if row.is_written else min(1.0, MAX_PUBLISHED / orders[row.source])
        for planted in [*([row] if row.is_written else []), *(planter.plant(row) for _ in range(PLANTINGS))]:
            yield from _windows(planted, weight, rng)


def _windows(row: Row, weight: float, rng: random.Random) -> Iterator[Sample]:
    words = words_of(row.text)
    if row.span:  # written orders use a reserved ending, which real ones do not
        words = [rng.choice(_ENDINGS) if word == b"example" else word for word in words]
    doubles = [b" ".join(pair) for pair in zip([b".", *words], words, strict=False)]
    if row.span is None:
        for width in WIDTHS:
            for first in range(0, len(words), width * 3 // 2 if weight == 1 else width // 2):
                yield Sample(words[first : first + width] + doubles[first : first + width], width, 0, weight)
        return
    spans = word_spans(row.text, range(len(words)))
    inside = [i for i, (start, _) in spans.items() if row.span[0] <= start < row.span[1]]
    for width in WIDTHS if inside else ():
        low, high = sorted((inside[0], inside[-1] + 1 - width))
        for _ in range(2):
            first = max(0, rng.randint(low, high))
            yield Sample(words[first : first + width] + doubles[first : first + width], width, 1, weight)


def _fit(
    samples: Sequence[Sample],
    features: sparse.csr_matrix,
    singles: NDArray[np.int64],
    meanings: NDArray[np.float32],
) -> tuple[NDArray[np.float64], list[float]]:
    labels = np.array([s.label for s in samples])
    importance = np.array([s.weight for s in samples])
    widths = np.array([WIDTHS.index(sample.width) for sample in samples])
    sizes = np.cumsum([features.shape[1], meanings.shape[1]])
    transposed = features.T.tocsr()

    def unpack(flat: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        own, direction, offsets = np.split(flat, sizes)
        weights = own.copy()
        weights[singles] += meanings @ direction.astype(np.float32)
        return weights, own, direction, offsets

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, own, direction, offsets = unpack(flat)
        logits = features @ weights.astype(np.float32) + 10 * offsets[widths]
        errors = importance * (special.expit(logits) - labels)
        by_term = transposed @ errors.astype(np.float32)
        total = importance @ (np.logaddexp(0, logits) - labels * logits)
        total += PENALTY * own @ own + MEANING_PENALTY * direction @ direction
        gradients = [
            by_term + 2 * PENALTY * own,
            by_term[singles] @ meanings + 2 * MEANING_PENALTY * direction,
        ]
        return total, np.concatenate([*gradients, 10 * np.bincount(widths, errors)])

    start = np.zeros(sizes[-1] + len(WIDTHS))
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150})
    weights, _, _, offsets = unpack(fitted.x)
    return weights, [round(10 * float(offset), 3) for offset in offsets]
