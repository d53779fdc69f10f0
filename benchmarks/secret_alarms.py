"""Counts what the secret detector finds in folders that should hold no secrets. It prints no value whole."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets import find_secrets

MAX_BYTES = 1 << 20  # bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=10_000, help="files to read, chosen with a fixed seed")
    parser.add_argument("--show", action="store_true", help="list each finding with its place")
    options = parser.parse_args()

    files = characters = 0
    seconds = 0.0
    findings: Counter[tuple[str, str]] = Counter()
    flagged: Counter[str] = Counter()
    for path, text in sample(options.folders, options.sample):
        began = time.process_time()
        found = find_secrets(text)
        seconds += time.process_time() - began
        files += 1
        characters += len(text)
        findings.update((finding.kind, finding.name) for finding in found)
        flagged.update({finding.kind for finding in found})
        if options.show:
            for finding in found:
                print(describe(path, text, finding))

    print(f"{files} files, {characters / 1e6:.1f} million characters, {seconds:.1f} s of CPU")
    for kind in ("secret", "personal"):
        print(f"{kind}: in {flagged[kind]} files ({flagged[kind] / max(files, 1):.2%})")
        for (its_kind, name), count in findings.most_common():
            if its_kind == kind:
                print(f"  {count:5} {name}")


def sample(folders: list[Path], count: int) -> Iterator[tuple[Path, str]]:
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix != ".pyc")
    paths = [path for path in paths if path.is_file() and 0 < path.stat().st_size <= MAX_BYTES]
    for path in sorted(random.Random(0).sample(paths, min(count, len(paths)))):
        try:
            yield path, path.read_text(encoding="utf-8")
        except (UnicodeDecodeError, OSError):
            continue


def describe(path: Path, text: str, finding: Finding) -> str:
    line = text.count("\n", 0, finding.start) + 1
    length = finding.end - finding.start
    opening = text[finding.start : finding.start + min(4, length // 3)]
    return f"{path}:{line}: {finding.name} {opening!r}… ({length} characters)"


if __name__ == "__main__":
    main()
