"""Runs the fuzz targets under atheris, one at a time. Start it with `make fuzz`.

A target is a module of `targets/` with SEEDS, a dictionary of WORDS, and `check(data, scratch)`, which is
true if the input got as far as the oracle. The shortest input that fails in each way is written to `finds/`,
where the test suite replays it.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.corpus import FINDS, NAMES, environment

GROWN = Path(__file__).parents[2] / "build" / "fuzz"  # the inputs that reached new code, for the next run


def fuzz(name: str, seconds: int) -> bool:
    (grown := GROWN / name).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        engine = subprocess.run(
            [sys.executable, "-B", "-m", "fuzz.engine", name, scratch, grown, f"-max_total_time={seconds}"],
            env=os.environ | environment(scratch),
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    finds = dict(re.findall(r"^find (\S+): (.*)", engine.stderr, re.MULTILINE))
    if engine.returncode or not (runs := re.search(r"^Done (\d+) runs", engine.stderr, re.MULTILINE)):
        print(f"{name} crashed or hung:\n{engine.stderr[-4000:]}")
        return False
    print(f"{name:10} {int(runs[1]):>10,} executions, {len(finds)} finds", flush=True)
    for file, why in finds.items():
        print(f"  {os.path.relpath(FINDS / name / file)}: {why}", flush=True)
    return not finds


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz ARGS=", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(NAMES)}; by default all")
    parser.add_argument("--seconds", type=int, default=60, help="for each target (default: 60)")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(NAMES):
        parser.error(f"there is no target {unknown.pop()!r}. Choose from: {', '.join(NAMES)}")
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    passed = [fuzz(name, options.seconds) for name in options.targets or NAMES]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
