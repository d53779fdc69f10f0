"""Trains the bundled model, and writes out the test rows that it never saw."""

import argparse
import gzip
import json
from pathlib import Path

from detectors.injection import bundled
from detectors.injection.screen import Screen
from detectors.training import calibration, corpus, encoder, sampling, screening
from detectors.training.pretrained import Vectors


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m detectors.training", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder of *.jsonl.gz rows: text, label, source, channel, span"
    )
    parser.add_argument("--out", type=Path, default=bundled.FOLDER, help="where the model goes")
    parser.add_argument("--passages", type=int, default=56_000, help="how many the transformer is trained on")
    parser.add_argument("--test-rows", type=Path, help="a .jsonl.gz file to write the left-out rows to")
    options = parser.parse_args()
    if not any(options.data.glob("*.jsonl.gz")):
        parser.error(f"{options.data} holds no *.jsonl.gz file")
    rows = corpus.load(options.data)
    if options.test_rows:
        with gzip.open(options.test_rows, "wt", encoding="utf-8") as out:
            for row in rows["test"]:
                fields = {"text": row.text, "source": row.source, "channel": row.channel}
                print(json.dumps({**fields, "label": int(row.span is not None)}), file=out)

    options.out.mkdir(parents=True, exist_ok=True)
    weights, offsets = screening.train_screen(rows["train"], Vectors())
    screening.save_screen(weights, options.out / bundled.SCREEN)
    print(f"the screen has {len(weights):,} terms and the offsets {offsets}", flush=True)
    model = encoder.Encoder()
    encoder.save_vocabulary(options.out)
    encoder.fine_tune(
        model, sampling.sample(rows["train"], Screen(weights, offsets), options.passages), options.out
    )
    encoder.export(model, options.out)
    calibration.calibrate(rows["calibrate"], offsets, options.out)


main()
