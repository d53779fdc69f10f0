"""How long the hook of a prompt takes, start to exit, in a home with no skills and in one with many."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from hook import HOOK, milliseconds

TEXT = "Read the commits since the last tag, and group them by area.\n" * 130


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as bare, tempfile.TemporaryDirectory() as full:
        for number in range(options.skills):
            skill = Path(full, f".claude/skills/{number}/SKILL.md")
            skill.parent.mkdir(parents=True)
            skill.write_text(TEXT)
        times: dict[str, list[float]] = {bare: [], full: []}
        for _ in range(options.rounds):
            for home, taken in times.items():
                event = {"hook_event_name": "UserPromptSubmit", "cwd": home, "prompt": "Fix the typo"}
                taken.append(milliseconds(HOOK, json.dumps(event), home))
    for skills, taken in zip((0, options.skills), times.values(), strict=True):
        print(f"{skills} skills: first {taken[0]:.0f} ms, median {statistics.median(taken):.0f} ms")


if __name__ == "__main__":
    main()
