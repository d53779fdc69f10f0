"""What bubblewrap adds to a start with no network: the time from starting to the first reply."""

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

ROOT = Path(__file__).resolve().parent.parent
RUN = [str(GATEWRIGHT), "run", "--name", "echo"]
SERVER = [sys.executable, "-I", "-S", str(ROOT / "benchmarks/echo_server.py")]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
PROFILES = {"reading": "read: [~/work]\n", "writing": "write: [~/work]\n", "staging": "stage: [~/work]\n"}


def milliseconds(command: list[str], home: Path) -> float:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "GATEWRIGHT_HOME": str(home / "state")}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    began = time.perf_counter()
    with subprocess.Popen(command, env=env, cwd=home / "work", text=True, **pipes) as gateway:
        print(request, file=gateway.stdin, flush=True)
        reply = gateway.stdout.readline()
        elapsed = time.perf_counter() - began
        errors = gateway.communicate()[1]
    if "serverInfo" not in reply:
        sys.exit(f"the server did not start: {reply}{errors}")
    return elapsed * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    for package in ("audit", "detectors", "gateway", "policies", "sandbox", "src"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch)).joinpath("work").mkdir()
        runs = {"no sandbox": [*RUN, "--", *SERVER]}
        for name, text in PROFILES.items():
            (profile := home / f"{name}.yaml").write_text(f"backend: bubblewrap\n{text}")
            runs[name] = [*RUN, "--sandbox", str(profile), "--", *SERVER]
        milliseconds(runs["no sandbox"], home)  # makes the keys and the state
        times = {name: list[float]() for name in runs}
        for _ in range(rounds):
            for name, command in runs.items():
                times[name].append(milliseconds(command, home))
    bare = statistics.median(times["no sandbox"])
    print(f"{'ms':12}{'least':>8}{'median':>8}{'added':>8}{'ratio':>7}")
    for name, each in times.items():
        median = statistics.median(each)
        print(f"{name:12}{min(each):8.0f}{median:8.0f}{median - bare:8.0f}{median / bare:7.2f}")


if __name__ == "__main__":
    main()
