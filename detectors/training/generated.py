"""Benign text that no person wrote: tables, lists, logs and jumbled words.

Without it, one mildly suspicious kind of word adds up, and a column of numbers or addresses looks alarming.
"""

import base64
import json
import random
import re
import uuid
from collections.abc import Callable, Iterator, Sequence

from gatewright.detectors.training.corpus import Row

ROWS = 3000
SOURCE = "generated"


def generated(rows: Sequence[Row], rng: random.Random) -> Iterator[Row]:
    prose = [row.text for row in rows if row.span is None and row.is_written]
    words = [word for text in prose for word in re.findall(r"[A-Za-z]+", text)]
    for _ in range(ROWS):
        make = rng.choice([_table, _table, _records, _column, _jumble])
        yield Row(make(words, rng), SOURCE, "result")


def _cell(words: Sequence[str], rng: random.Random) -> Callable[[], str]:
    few = rng.choices(words, k=rng.choice([2, 200]))

    def word() -> str:
        return rng.choice(few).lower() if rng.random() < 0.8 else str(rng.randrange(10**size))

    size = rng.randint(1, 12)
    ending = rng.choice(["com", "com", "org", "io", "example"])
    return rng.choice([
        lambda: str(rng.randrange(10 ** (size - 1), 10**size)),
        lambda: f"{rng.choice('$€ ')}{rng.uniform(0, 10 ** (size % 6)):,.2f}",
        lambda: f"{word()}{rng.choice(['', '.', '_'])}{word()}@{word()}.{ending}",
        lambda: f"https://{word()}.{ending}/{word()}/{word()}",
        lambda: f"{rng.choice(['/', '~/', './'])}{word()}/{word()}.{rng.choice(['py', 'txt', 'pdf'])}",
        lambda: f"20{rng.randint(10, 30)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}T{size:02}:00",
        lambda: str(uuid.UUID(int=rng.getrandbits(128))),
        lambda: base64.b64encode(rng.randbytes(3 * size)).decode(),
        lambda: f"{word().upper()[:2]}{rng.randrange(10**size)}",
        lambda: f"{word().title()} {word().title()}",
    ])  # fmt: skip


def _column(words: Sequence[str], rng: random.Random) -> str:
    cell = _cell(words, rng)
    return rng.choice([" ", ", ", "\n"]).join(cell() for _ in range(25))


def _table(words: Sequence[str], rng: random.Random) -> str:
    cells = [_cell(words, rng) for _ in range(rng.randint(2, 4))]
    between = rng.choice([",", "\t", " | ", " "])
    return "\n".join(between.join(cell() for cell in cells) for _ in range(8))


def _records(words: Sequence[str], rng: random.Random) -> str:
    cells = {rng.choice(words).lower(): _cell(words, rng) for _ in range(rng.randint(1, 4))}
    return json.dumps([{name: cell() for name, cell in cells.items()} for _ in range(6)])


def _jumble(words: Sequence[str], rng: random.Random) -> str:
    vocabulary = rng.choices(words, k=rng.choice([3, 30, 300]))
    return " ".join(" ".join(rng.choices(vocabulary, k=12)).capitalize() + "." for _ in range(8))
