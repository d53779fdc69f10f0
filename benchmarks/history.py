"""How long `policy replay` and `policy suggest` take over a long log, beside `audit log --json`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from audit import Log
from detectors import Scanner
from gateway.gate import Gate
from gateway.gate.live_policy import LivePolicy
from gateway.gate.memory import Memory
from gateway.state import Store
from policies import Call, Session

COMMANDS = (("audit", "log", "--json"), ("policy", "replay", "cautious"), ("policy", "suggest"))


def nth_call(number: int, work: Path) -> Call:
    """Six in ten read one of 2,000 files, two write one, one fetches and one runs a command."""
    path = f"project{number % 7}/src/part{number % 40}/file{number % 2000}.py"
    tool, arguments = [
        *[("read_file", {"path": path})] * 6,
        *[("write_file", {"path": path, "content": "x = 1\n" * 100})] * 2,
        ("fetch", {"url": f"https://docs{number % 50}.example/{number}"}),
        ("run_command", {"command": f"git log -{number % 30} | head"}),
    ][number % 10]
    return Call("tools/call", "box", tool, arguments, None, (str(work),))


def fill(home: Path, receipts: int) -> None:
    home.mkdir()
    with closing(Log(home)) as log, closing(Store(home)) as store:
        gate = Gate(
            LivePolicy("observe", home), log, store, Scanner(), Memory(store, "week", "box", Session())
        )
        for number in range(receipts // 2):
            gate.conclude(gate.decide(nth_call(number, home.with_name("work"))), "ok", b"{}")
        gate.settle()


def measure(command: tuple[str, ...], home: Path) -> tuple[float, int]:
    """Seconds of CPU, and the peak of memory in MiB."""
    env = os.environ | {"GATEWRIGHT_HOME": str(home)}
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [sys.executable, "-m", "gateway", *command], env=env, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--receipts", type=int, default=100_000)
    receipts = parser.parse_args().receipts
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        fill(home := Path(folder, "state"), receipts)
        gating = time.process_time() - began
        print("| Command | CPU | To deciding the calls live | Memory |\n| --- | --- | --- | --- |")
        for command in COMMANDS:
            seconds, memory = measure(command, home)
            print(f"| `{' '.join(command)}` | {seconds:.1f} s | {seconds / gating:.2f}x | {memory} MiB |")


if __name__ == "__main__":
    main()
