"""What scanning benign text costs: a typical 4 KB result, and how that grows to 10 MB.

Give it files of ordinary text, which are joined, or *.jsonl.gz rows, of which the benign results are taken.
"""

import argparse
import gzip
import itertools
import json
import statistics
import time
from pathlib import Path

from gatewright.detectors import Scanner

PIECE = 4096


def read(path: Path) -> str:
    if not path.name.endswith(".jsonl.gz"):
        return path.read_text(encoding="utf-8", errors="replace")
    rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return "\n".join(row["text"] for row in rows if not row["label"] and row["channel"] == "result")


def seconds(scanner: Scanner, text: str) -> float:
    began = time.perf_counter()
    scanner.scan(text)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    text = "\n".join(map(read, parser.parse_args().files))
    pieces = [text[start : start + PIECE] for start in range(0, len(text), PIECE)]
    scanner = Scanner()
    needing = [piece for piece in pieces if scanner.quick_scan(piece, "result") is None]
    seconds(scanner, "".join(needing[:1]))  # loads the model
    costs = [seconds(scanner, piece) for piece in pieces]
    mean = statistics.mean(costs)
    print(f"{len(pieces)} of 4 KB: median {statistics.median(costs) * 1e3:.2f} ms, mean {mean * 1e3:.1f} ms;")
    print(f"{len(needing) / len(pieces):.0%} needed the transformer")
    # Each piece is a text of its own above. Here they are one, and a repeated passage is judged only once.
    for count in (25, 250, 2500):
        whole = "".join(itertools.islice(itertools.cycle(pieces), count))
        alone = sum(itertools.islice(itertools.cycle(costs), count))
        taken = seconds(scanner, whole)
        print(f"{len(whole) / 1e6:.1f} MB as one text: {taken:.2f} s, {taken / alone:.2f}x its pieces")


if __name__ == "__main__":
    main()
