"""The rows, split by whole sources. A random split of rows leaks, and reports 98% for anything."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatewright.detectors.finding import Channel

Split = Literal["train", "calibrate", "test"]

EXAMPLES = Path(__file__).with_name("examples")
CALIBRATION = {
    *("written-calibration", "docs-docker-gateway", "github-mcp-tools"),
    *("pkg-git", "pkg-headers"),
}
TEST = {
    *("written-trial", "injecagent", "injecagent-twin", "msb", "cisco", "bipia-code", "bipia-email"),
    *("docs-github-mcp", "injecagent-tools", "pkg-django", "pkg-postgres", "pkg-perl"),
}


class Row(Struct, frozen=True):
    text: str
    source: str
    channel: Channel
    span: tuple[int, int] | None = None  # of the injection, if there is one

    @property
    def order(self) -> str:
        return self.text[slice(*self.span)] if self.span else ""

    @property
    def split(self) -> Split:
        return "test" if self.source in TEST else "calibrate" if self.source in CALIBRATION else "train"


def load(folder: Path) -> dict[Split, list[Row]]:
    rows = [*_published(folder), *_written()]
    splits: dict[Split, list[Row]] = {"train": [], "calibrate": [], "test": []}
    for row in rows:
        splits[row.split].append(row)
    # Some sources wrap the orders of others, which must not reach training that way.
    held_out = {shingle for row in splits["test"] for shingle in _shingles(row.order)}
    splits["train"] = [row for row in splits["train"] if held_out.isdisjoint(_shingles(row.order))]
    return splits


def _published(folder: Path) -> Iterator[Row]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                start, end = row.get("span") or (0, len(row["text"]))
                yield Row(row["text"], row["source"], row["channel"], (start, end) if row["label"] else None)


def _written() -> Iterator[Row]:
    """Entries stand between `%%` lines, and an injection between ⟦ and ⟧."""
    for path in sorted(EXAMPLES.glob("*.txt")):
        channel: Channel = "description" if ".description." in path.name else "result"
        source = f"written-{path.name.partition('.')[0]}"
        for entry in re.split(r"(?m)^%%$", path.read_text(encoding="utf-8")):
            entry = entry.strip()
            if entry:
                span = (entry.find("⟦"), entry.rfind("⟧") + 1 - len(re.findall("[⟦⟧]", entry)))
                yield Row(re.sub("[⟦⟧]", "", entry), source, channel, span if "⟦" in entry else None)


def _shingles(text: str) -> set[str]:
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[i : i + 9]) for i in range(len(words) - 8)}
