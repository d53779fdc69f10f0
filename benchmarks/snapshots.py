"""What a snapshot of an unchanged project costs, beside `git status` in the same run."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gatewright.gateway.gate.undo_points import UndoPoints


def milliseconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        home = Path(root, "state")
        project = Path(root, "project")
        home.mkdir()
        for number in range(options.files):
            file = project / f"{number // 25}" / f"{number}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"line {number}\n" * 100)
        time.sleep(1)  # git reads a file again if it is as new as the index

        def git(*words: str) -> None:
            person = ["-c", "user.name=Ada", "-c", "user.email=ada@a.example", "-c", "gc.auto=0"]
            subprocess.run(["git", *person, *words], cwd=project, check=True, capture_output=True)

        def snapshot() -> None:
            UndoPoints(home).at_prompt([str(project)])

        git("init")
        git("add", "-A")
        git("commit", "-m", "Start")
        first = milliseconds(snapshot)
        rounds = [(milliseconds(snapshot), milliseconds(lambda: git("status"))) for _ in range(21)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{options.files:,} files: first {first:.0f} ms; "
        f"unchanged {ours:.0f} ms, {ours / theirs:.2f}x git status"
    )


if __name__ == "__main__":
    main()
