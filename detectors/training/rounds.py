"""Trains the screen, then the transformer in rounds, each on the false alarms of the one before."""

import random
from collections.abc import Sequence
from pathlib import Path

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.screen import Screen
from gatewright.detectors.training import export, screening
from gatewright.detectors.training.corpus import Row
from gatewright.detectors.training.encoder import Encoder
from gatewright.detectors.training.fitting import Fitter
from gatewright.detectors.training.generated import generated
from gatewright.detectors.training.pretrained import Vectors
from gatewright.detectors.training.sampling import Sampler
from gatewright.detectors.training.stock_orders import stock_orders

ROUNDS = 4


def train(rows: Sequence[Row], passages: int, folder: Path) -> list[float]:
    """Writes all of the model but its calibration. Returns the screen's offsets."""
    rng = random.Random(0)
    rows = [*rows, *generated(rows, rng), *stock_orders(rows, rng)]
    weights, offsets = screening.train_screen(rows, Vectors())
    weights.save(folder / bundled.SCREEN)
    export.save_vocabulary(folder)

    sampler = Sampler(rows, Screen(weights, offsets), rng)
    model = Encoder()
    fitter = Fitter(model, passages, folder)
    trained = None
    for _ in range(ROUNDS):
        fitter.fit(sampler.sample(passages // ROUNDS, trained))
        export.export(model, folder)
        trained = folder
    return offsets
