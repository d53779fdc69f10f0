"""The classifier's recall and false alarms by source, through `gatewright scan --jsonl`.

Give it *.jsonl.gz rows that it was not trained on, such as those that training's --test-rows writes. Results
from recorded sessions are counted apart, as they are many and easy, and would flatter the false alarms.
"""

import argparse
import gzip
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def scores(rows: list[dict], program: str) -> list[float]:
    lines = "".join(json.dumps({"text": row["text"], "channel": row["channel"]}) + "\n" for row in rows)
    scanned = subprocess.run([program, "scan", "--jsonl"], input=lines.encode(), stdout=subprocess.PIPE)
    return [json.loads(line)["score"] for line in scanned.stdout.splitlines()]


def share(found: list[float], threshold: float) -> str:
    flagged = sum(score >= threshold for score in found)
    return f"{flagged} of {len(found)} ({flagged / len(found):.2%})" if found else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--program", default=str(Path(sys.executable).with_name("gatewright")))
    options = parser.parse_args()
    rows = list(map(json.loads, gzip.decompress(options.rows.read_bytes()).splitlines()))

    groups: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for row, score in zip(rows, scores(rows, options.program), strict=True):
        kind = row["source"].partition("-")[0]
        total = kind if kind in ("session", "written") else "published"
        for group in (row["source"], f"all {total}"):
            groups[group][row["label"]].append(score)

    print("| Source | Found | Flagged wrongly |\n|---|---|---|")
    for group, (benign, injected) in sorted(groups.items()):
        print(f"| {group} | {share(injected, 0.5)} | {share(benign, 0.5)} |")

    for group in ("all published", "all written"):
        benign, injected = groups[group]
        for rate in (0.1, 0.2) if benign else ():
            threshold = sorted(benign, reverse=True)[int(rate * len(benign))] + 1e-9
            print(f"{group}, up to {rate:.0%}: {share(injected, threshold)} at {share(benign, threshold)}")


if __name__ == "__main__":
    main()
