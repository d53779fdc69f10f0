"""The two rounds of training."""

import random
from collections.abc import Sequence
from pathlib import Path

from detectors.injection import bundled
from detectors.injection.screen import Screen
from detectors.training import calibration, encoder, sampling, screening
from detectors.training.corpus import Row
from detectors.training.generated import generated
from detectors.training.pretrained import Vectors


def first_round(model: encoder.Encoder, rows: Sequence[Row], passages: int, folder: Path) -> None:
    screen = Screen(*screening.train_screen(rows, Vectors(), screening.STRICT))
    encoder.save_vocabulary(folder)
    encoder.fine_tune(model, sampling.sample(rows, screen, passages), 2.5e-4, folder)
    encoder.export(model, folder)


def second_round(
    model: encoder.Encoder, rows: Sequence[Row], unseen: Sequence[Row], passages: int, folder: Path
) -> None:
    """Fits the screen that ships, trains on the first round's mistakes behind it, and calibrates both."""
    rows = [*rows, *generated(rows, random.Random(0))]
    weights, offsets = screening.train_screen(rows, Vectors(), screening.LENIENT)
    screening.save_screen(weights, folder / bundled.SCREEN)
    candidates = sampling.sample(rows, Screen(weights, offsets), passages * 3 // 2, seed=1)
    encoder.fine_tune(model, sampling.hard_and_random(candidates, folder, passages), 1.5e-4, folder)
    encoder.export(model, folder)
    calibration.calibrate(unseen, offsets, folder)
