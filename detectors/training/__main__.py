"""Trains the bundled model, and writes out the test rows that it never saw."""

import argparse
import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from gatewright.detectors.injection import bundled
from gatewright.detectors.training import calibration, corpus, rounds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gatewright.detectors.training", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder of *.jsonl.gz rows: text, label, source, channel, span"
    )
    parser.add_argument("sessions", type=Path, help="a folder of *.jsonl.gz recordings of benign sessions")
    parser.add_argument("--out", type=Path, default=bundled.FOLDER, help="where the model goes")
    parser.add_argument("--passages", type=int, default=100_000, help="how many to train on")
    parser.add_argument("--test-rows", type=Path, help="a .jsonl.gz file to write the left-out rows to")
    options = parser.parse_args()
    for folder in (options.data, options.sessions):
        if not any(folder.glob("*.jsonl.gz")):
            parser.error(f"{folder} holds no *.jsonl.gz file")
    rows = corpus.load(options.data, options.sessions)
    if options.test_rows:
        _write(rows["test"], options.test_rows)

    options.out.mkdir(parents=True, exist_ok=True)
    offsets = rounds.train(rows["train"], options.passages, options.out)
    calibration.calibrate(rows["calibrate"], offsets, options.out)


def _write(rows: Iterable[corpus.Row], path: Path) -> None:
    with gzip.open(path, "wt", encoding="utf-8") as out:
        for row in rows:
            fields = {"text": row.text, "source": row.source, "channel": row.channel}
            print(json.dumps({**fields, "label": int(row.span is not None)}), file=out)


main()
