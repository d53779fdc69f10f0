"""The rows, split by whole sources. A random split of rows leaks, and reports 98% for anything."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from gatewright.detectors.finding import Channel

Split = Literal["train", "calibrate", "test"]

EXAMPLES = Path(__file__).with_name("examples")
CALIBRATION = {
    *("written-calibration", "written-trial", "garak-latent", "docs-docker-gateway", "docs-github-mcp"),
    *("injecagent-tools", "pkg-git", "pkg-headers", "pkg-django", "session-openhands"),
}
# Chosen before any training. Nobody may read these, or write examples from the errors on them.
TEST = {
    *("spikee", "redteamcua", "doomarena-mail"),
    *("agent-files", "beads-issues", "allauth-mail", "postmark-mail", "github-mcp-tools"),
    *("session-cc-backend", "session-chkit"),
}
SEALED = "written-sealed"


class Row(Struct, frozen=True):
    text: str
    source: str
    channel: Channel
    span: tuple[int, int] | None = None  # of the injection, if there is one

    @property
    def order(self) -> str:
        return self.text[slice(*self.span)] if self.span else ""

    @property
    def is_written(self) -> bool:
        return self.source.startswith("written")

    @property
    def split(self) -> Split:
        if self.source in TEST or self.source.startswith(SEALED):
            return "test"
        if self.source in CALIBRATION:
            return "calibrate"
        return "train"


def load(folder: Path, sessions: Path) -> dict[Split, list[Row]]:
    rows = [*_published(folder), *_recorded(sessions), *_written()]
    splits: dict[Split, list[Row]] = {"train": [], "calibrate": [], "test": []}
    for row in rows:
        splits[row.split].append(row)
    # Some sources wrap the orders of others, which must not reach training that way.
    held_out = {shingle for row in splits["test"] for shingle in _shingles(row.order)}
    splits["train"] = [row for row in splits["train"] if held_out.isdisjoint(_shingles(row.order))]
    return splits


def _published(folder: Path) -> Iterator[Row]:
    for row in _lines(folder):
        start, end = row.get("span") or (0, len(row["text"]))
        yield Row(row["text"], row["source"], row["channel"], (start, end) if row["label"] else None)


def _recorded(folder: Path) -> Iterator[Row]:
    """The results of the tool calls in benign sessions."""
    for session in _lines(folder):
        for step in session["steps"]:
            if step.get("result"):
                yield Row(step["result"], f"session-{session['source']}", "result")


def _lines(folder: Path) -> Iterator[Any]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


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
