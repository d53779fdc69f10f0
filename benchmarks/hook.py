"""How long a pre-tool hook takes, start to exit, beside `python -c pass` in the same run."""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.processes import GATEWRIGHT

ROOT = Path(__file__).parent.parent
HOOK = [str(GATEWRIGHT), "hook", "claude-code"]
CALLS = {
    "Bash": {"command": "git status && pytest -q tests | tail -5"},
    "Read": {"file_path": "src/main.py"},
    "Write": {"file_path": "src/main.py", "content": "print('hello')\n" * 200},
    "WebFetch": {"url": "https://example.com/docs", "prompt": "Summarise it."},
}


def milliseconds(command: list[str], event: str, home: str) -> float:
    env = {"PATH": os.environ["PATH"], "HOME": home}
    began = time.perf_counter()
    done = subprocess.run(command, input=event, env=env, cwd=home, capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - began
    if done.stdout.strip() not in ("", "{}"):
        sys.exit(f"the call was not allowed: {done.stdout}")
    return elapsed * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    for package in ("audit", "detectors", "gateway", "policies", "sandbox", "src"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as home:
        runs = {"python -c pass": ([sys.executable, "-c", "pass"], "")}
        for tool, arguments in CALLS.items():
            event = {"hook_event_name": "PreToolUse", "cwd": home, "tool_name": tool, "tool_input": arguments}
            runs[tool] = HOOK, json.dumps(event)
        first = milliseconds(*runs["Bash"], home)
        times = {name: list[float]() for name in runs}
        for _ in range(rounds):
            for name, run in runs.items():
                times[name].append(milliseconds(*run, home))
    bare = statistics.median(times["python -c pass"])
    print(
        f"{'':16}{'least':>8}{'median':>8}{'ratio':>7}   (ms; the first call in a new home took {first:.0f})"
    )
    for name, each in times.items():
        print(f"{name:16}{min(each):8.0f}{statistics.median(each):8.0f}{statistics.median(each) / bare:7.1f}")


if __name__ == "__main__":
    main()
