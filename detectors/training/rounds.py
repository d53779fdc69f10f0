"""The three rounds of training."""

import random
from collections.abc import Sequence
from pathlib import Path

from gatewright.detectors.injection import bundled
from gatewright.detectors.injection.screen import Screen
from gatewright.detectors.training import calibration, encoder, sampling, screening
from gatewright.detectors.training.corpus import Row
from gatewright.detectors.training.generated import generated
from gatewright.detectors.training.pretrained import Vectors
from gatewright.detectors.training.stock_orders import stock_orders


def first_round(model: encoder.Encoder, rows: Sequence[Row], passages: int, folder: Path) -> None:
    screen = Screen(*screening.train_screen(rows, Vectors(), screening.STRICT))
    encoder.save_vocabulary(folder)
    encoder.fine_tune(model, sampling.sample(rows, screen, passages), 2.5e-4, folder)
    encoder.export(model, folder)


def second_round(model: encoder.Encoder, rows: Sequence[Row], passages: int, folder: Path) -> None:
    """Trains on the first round's mistakes."""
    rows = [*rows, *generated(rows, random.Random(0))]
    screen = Screen(*screening.train_screen(rows, Vectors(), screening.LENIENT))
    candidates = sampling.sample(rows, screen, passages * 3 // 2, seed=1)
    encoder.fine_tune(model, sampling.hard_and_random(candidates, folder, passages), 1.5e-4, folder)
    encoder.export(model, folder)


def last_round(
    model: encoder.Encoder, rows: Sequence[Row], unseen: Sequence[Row], passages: int, folder: Path
) -> None:
    """Adds the stock orders, fits the screen that ships, and calibrates both stages."""
    rows = [*rows, *generated(rows, random.Random(0)), *stock_orders(rows, random.Random(0))]
    weights, offsets = screening.train_screen(rows, Vectors(), screening.LENIENT)
    weights.save(folder / bundled.SCREEN)
    encoder.fine_tune(model, sampling.sample(rows, Screen(weights, offsets), passages, seed=2), 8e-5, folder)
    encoder.export(model, folder)
    calibration.calibrate(unseen, offsets, folder)
