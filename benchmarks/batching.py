"""What batching gains the classifier service on this machine's CPU, and how far it moves the scores."""

import argparse
import asyncio
import random
import time
from pathlib import Path
from statistics import median

from harness.tables import machine, print_table

from gatewright.detectors.injection import passages
from gatewright.detectors.injection.transformer import Hardware
from gatewright.detectors.serving import model
from gatewright.detectors.serving.batcher import Batcher, Limits

DOCS = Path(__file__).resolve().parents[1] / "docs"
BATCHES = (1, 8, 32)


def sample(count: int) -> list[str]:
    """Pieces of the manual, from a short description up to a full passage."""
    text = " ".join(path.read_text("utf-8") for path in sorted(DOCS.glob("*.md")))
    rng = random.Random(0)
    starts = [rng.randrange(len(text) - passages.LENGTH) for _ in range(count)]
    return [passages.prepared(text[at : at + rng.randint(40, passages.LENGTH)]) for at in starts]


async def serve(batcher: Batcher, texts: list[str], gateways: int) -> tuple[float, list[float]]:
    """Each gateway asks about one passage at a time. Gives the seconds taken, and the logits."""
    waiting, logits = iter(enumerate(texts)), [0.0] * len(texts)

    async def gateway() -> None:
        for index, text in waiting:
            [logits[index]] = await batcher.logits([text])

    began = time.perf_counter()
    await asyncio.gather(*(gateway() for _ in range(gateways)))
    return time.perf_counter() - began, logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=512)
    parser.add_argument("--gateways", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=0, help="default: every core, as the service does")
    options = parser.parse_args()
    loaded, texts = model.load(None, Hardware(threads=options.threads)), sample(options.passages)
    seconds: dict[int, list[float]] = {size: [] for size in BATCHES}
    logits = {}
    for _ in range(options.rounds):  # in turns, so that other load on the machine falls on all alike
        for size in BATCHES:
            batcher = Batcher(loaded.logits, Limits(batch=size, deadline=600))
            taken, logits[size] = asyncio.run(serve(batcher, texts, options.gateways))
            seconds[size].append(taken)
    rows = []
    for size in BATCHES:
        gain = median(alone / taken for alone, taken in zip(seconds[1], seconds[size], strict=True))
        moved = [abs(alone - logit) for alone, logit in zip(logits[1], logits[size], strict=True)]
        rate = len(texts) / median(seconds[size])
        rows.append([size, f"{rate:.0f}", f"{gain:.2f}x", f"{median(moved):.2f}", f"{max(moved):.2f}"])
    print_table(
        ["Largest batch", "Passages a second", "Against no batching", "Logit moved: median", "At most"], rows
    )
    print(machine())


if __name__ == "__main__":
    main()
