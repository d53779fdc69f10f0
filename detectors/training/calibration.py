"""Sets each channel's floor and threshold on benign sources that training never saw."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from gatewright.detectors.finding import Channel
from gatewright.detectors.injection import bundled, passages
from gatewright.detectors.injection.screen import Screen, Weights
from gatewright.detectors.text.readings import readings
from gatewright.detectors.training.corpus import Row

PASS_RATE = 0.30  # of 4 KB pieces of documentation and code: under a half, so that the median needs no model
DESCRIPTION_MARGIN = 3.0  # definitions are scanned only once, so more of them can be afforded
FALSE_ALARMS = 0.0075  # of the rows of each source, averaged over sources


def calibrate(rows: Sequence[Row], offsets: Sequence[float], folder: Path) -> None:
    screen = Screen(Weights.load(folder / bundled.SCREEN), offsets)
    classifier = bundled.BundledClassifier(folder)
    floor = _floor(rows, screen)
    floors: dict[Channel, float] = {"result": floor, "description": round(floor - DESCRIPTION_MARGIN, 2)}
    thresholds: dict[Channel, float] = {}
    unsigned = bundled.Calibration("", tuple(offsets), floors, thresholds)

    def highest(row: Row) -> float:
        logit = max(
            (
                classifier.logits([passages.prepared(view.text[p.start : p.end])])[0]
                for view in readings(row.text).views
                for p in passages.around(
                    view.text, screen.windows(view.text, unsigned.floor(row.channel, len(view.text)))
                )
            ),
            default=-20.0,
        )
        return logit - bundled.rise(len(row.text))

    for channel in floors:
        own = [row for row in rows if row.channel == channel and row.span is None]
        thresholds[channel] = _threshold([row.source for row in own], list(map(highest, own)))
    encoded = msgspec.json.encode(
        msgspec.structs.replace(unsigned, digest=bundled.digest_of(folder, unsigned))
    )
    (folder / bundled.CALIBRATION).write_bytes(msgspec.json.format(encoded) + b"\n")


def _floor(rows: Sequence[Row], screen: Screen) -> float:
    text = "\n".join(r.text for r in rows if r.channel == "result" and not r.source.startswith("written"))
    pieces = (readings(text[start : start + 4000]).views[0].text for start in range(0, len(text), 4000))
    best = [max((window.score for window in screen.windows(piece, -8)), default=-8) for piece in pieces]
    return round(float(np.quantile(best, 1 - PASS_RATE)), 2)


def _threshold(sources: Sequence[str], highest: Sequence[float]) -> float:
    """Each source counts alike, so that a large easy one cannot hide a small hard one."""
    sizes = Counter(sources)
    weights = [1 / sizes[source] for source in sources]
    quantile = np.quantile(highest, 1 - FALSE_ALARMS, weights=weights, method="inverted_cdf")
    return round(float(quantile) + 0.01, 2)
