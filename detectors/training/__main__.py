"""Trains the bundled model, and writes out the test rows that it never saw."""

import argparse
import gzip
import json
from pathlib import Path

from gatewright.detectors.injection import bundled
from gatewright.detectors.training import corpus, encoder, rounds


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gatewright.detectors.training", description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder of *.jsonl.gz rows: text, label, source, channel, span"
    )
    parser.add_argument("--out", type=Path, default=bundled.FOLDER, help="where the model goes")
    parser.add_argument("--passages", type=int, nargs=3, default=[56_000, 30_000, 8000], help="in each round")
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
    model = encoder.Encoder()
    rounds.first_round(model, rows["train"], options.passages[0], options.out)
    rounds.second_round(model, rows["train"], options.passages[1], options.out)
    rounds.last_round(model, rows["train"], rows["calibrate"], options.passages[2], options.out)


main()
