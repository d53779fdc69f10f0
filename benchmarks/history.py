"""How long `policy replay` and `policy suggest` take over a long log, beside `audit log --json`."""

import argparse
import tempfile
import time
from pathlib import Path

from harness.gates import open_gate
from harness.processes import cost
from harness.tables import print_table

from gatewright.gateway.gate import CallResult
from gatewright.policies import Call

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
    with open_gate(home, "observe", "box") as gate:
        for number in range(receipts // 2):
            gate.record_result(CallResult(gate.decide(nth_call(number, home.with_name("work"))), "ok", b"{}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--receipts", type=int, default=100_000)
    receipts = parser.parse_args().receipts
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        fill(home := Path(folder, "state"), receipts)
        gating = time.process_time() - began
        rows = []
        for words in COMMANDS:
            _, cpu, memory = cost(home, *words)
            rows.append([f"`{' '.join(words)}`", f"{cpu:.1f} s", f"{cpu / gating:.2f}x", f"{memory:.0f} MiB"])
    print_table(["Command", "CPU", "To deciding the calls live", "Memory"], rows)


if __name__ == "__main__":
    main()
