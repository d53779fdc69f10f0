"""Samples ordinary text from installed packages, as benign rows for training and calibration.

usage: python -m gatewright.detectors.training.harvest OUT_FOLDER SOURCE=CHARACTERS:GLOB[,GLOB…] …

From a source whose name ends in `-tools`, only the descriptions of tools and their parameters are taken.
"""

import gettext
import glob
import gzip
import html
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 2 << 20
ROW_LENGTHS = (300, 1000, 1000, 4000)

_NOT_PROSE = re.compile(r"<(script|style|head|nav)\b.*?</\1>|<[^>]*>", re.DOTALL)
_DESCRIPTION = re.compile(
    r"""(?:description"?\s*[:=]|\.describe\()\s*(["'`])((?:\\.|(?!\1)[^\\]){20,3000})\1"""
)


def harvest(patterns: list[str], characters: int, rng: random.Random, *, tools: bool) -> Iterator[str]:
    """A little from each of many files, so that no one document sets the tone."""
    paths = sorted({Path(name) for pattern in patterns for name in glob.glob(pattern, recursive=True)})
    paths = [path for path in paths if path.is_file() and 200 < path.stat().st_size < MAX_BYTES]
    rng.shuffle(paths)
    share = max(characters // 12 if tools else 4000, 2 * characters // max(1, len(paths)))
    seen: set[str] = set()
    for path in paths:
        pieces = list((_descriptions if tools else _pieces)(_text(path, rng), rng))
        rng.shuffle(pieces)
        taken = 0
        for piece in pieces:
            if taken < share and piece[:80] not in seen:
                seen.add(piece[:80])
                taken += len(piece)
                yield piece
        characters = characters - taken
        if characters <= 0:
            return


def _text(path: Path, rng: random.Random) -> str:
    try:
        if path.suffix == ".mo":
            with path.open("rb") as file:
                messages = vars(gettext.GNUTranslations(file))["_catalog"].values()
            return "\n".join(message for message in messages if len(message) > 40)
        data = path.read_bytes()
        text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    except (OSError, ValueError, LookupError):
        return ""
    if path.suffix in (".html", ".page") and rng.random() < 0.85:
        text = re.sub(r"\n\s*\n\s*", "\n\n", html.unescape(_NOT_PROSE.sub("", text)))
    return "" if "\0" in text else text


def _pieces(text: str, rng: random.Random) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + rng.choice(ROW_LENGTHS)
        line_end = text.find("\n", end, end + 200)
        if line_end > 0:
            end = line_end
        piece = text[start:end].strip()
        if len(piece) > 100:
            yield piece
        start = end


def _descriptions(text: str, rng: random.Random) -> Iterator[str]:
    found = [match[2].replace("\\n", "\n").replace("\\", "") for match in _DESCRIPTION.finditer(text)]
    while found:
        count = rng.randint(1, 3)
        yield "\n".join(found[:count])
        del found[:count]


def main(folder: str, *sources: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for source in sources:
        name, characters, patterns = re.split("[=:]", source, maxsplit=2)
        channel = "description" if name.endswith("-tools") else "result"
        texts = harvest(
            patterns.split(","), int(characters), random.Random(name), tools=channel == "description"
        )
        with gzip.open(Path(folder) / f"{name}.jsonl.gz", "wt", encoding="utf-8") as out:
            for text in texts:
                print(json.dumps({"text": text, "label": 0, "source": name, "channel": channel}), file=out)


if __name__ == "__main__":
    main(*sys.argv[1:])
