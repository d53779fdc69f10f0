"""Checkpoints, proofs, queries and verification on a long log, each beside one plain reading of it."""

import argparse
import itertools
import os
import random
import shutil
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness.gates import open_gate
from harness.processes import cost

from gatewright.audit import Log, Reader, record
from gatewright.gateway.gate import CallResult
from gatewright.policies import Call

SPAN = timedelta(days=30)
CALLS_A_SESSION = 250


def nth_call(number: int) -> Call:
    """Of a hundred calls, 96 are ordinary work, two are denied and two are asked about."""
    path = f"project{number % 7}/src/part{number % 40}/file{number}.py"
    server, tool, arguments = [
        *[("files", "read_file", {"path": path})] * 50,
        *[("files", "write_file", {"path": path, "content": "x = 1\n" * 100})] * 20,
        *[("web", "fetch", {"url": f"https://docs{number % 50}.example/{number}"})] * 10,
        *[("shell", "run_command", {"command": f"git log -{number % 30} | head"})] * 10,
        *[("shell", "run_command", {"command": f"pytest tests/part{number % 40}"})] * 6,
        *[("files", "read_file", {"path": "~/.ssh/id_ed25519"})] * 2,
        *[("shell", "run_command", {"command": f"git push --force origin topic{number}"})] * 2,
    ][number % 100]
    return Call("tools/call", server, tool, arguments, None, ("/srv/work",))


def real_calls(home: Path) -> list[list[tuple[str, dict[str, Any]]]]:
    """The receipts of each of 1,000 calls through the real gate. Whatever else it stores stays in `home`."""
    with open_gate(home, "balanced", "files") as gate:
        for number in range(1000):
            ruling = gate.decide(nth_call(number))
            if number % 100 < 96:
                gate.record_result(CallResult(ruling, "ok", b"{}"))
            gate.flush()
    calls: list[list[tuple[str, dict[str, Any]]]] = []
    for receipt in Reader(home).read():
        fields = {k: v for k, v in receipt.fields.items() if k not in record.Envelope.__struct_fields__}
        if receipt.kind == "decision":
            calls.append([(receipt.kind, fields)])
        elif receipt.kind == "result":
            calls[-1].append((receipt.kind, fields))
    return calls


def fill(home: Path, receipts: int) -> None:
    """Follow the real calls with copies of them, signed afresh, in sessions spread over the last month."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    ticks, start, step = itertools.count(), datetime.now(UTC) - SPAN, SPAN / receipts
    pick = random.Random(0).choice
    with patch.object(record, "_now", lambda: f"{start + next(ticks) * step:%Y-%m-%dT%H:%M:%S.%f}Z"):
        calls, seq = real_calls(home), 0
        with closing(Log(home)) as log:
            for number in itertools.count():
                for kind, fields in pick(calls):
                    link = {"decision": seq} if kind == "result" else {}
                    seq = log.append(kind, {**fields, **link, "session": f"s{number // CALLS_A_SESSION}"})
                    if seq >= receipts:
                        return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "home", type=Path, help="a scratch folder for the log; one that is there is used again"
    )
    parser.add_argument("--receipts", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="*", choices=("checkpoint", "prove", "log", "verify"))
    options = parser.parse_args()
    home: Path = options.home.absolute()
    if not (home / "receipts").exists():
        # In a process of its own, since a child's peak memory starts from its parent's.
        if (builder := os.fork()) == 0:
            fill(home, options.receipts)
            os._exit(0)
        if os.waitpid(builder, 0)[1]:
            sys.exit(f"the log was not finished. Delete {home} and try again.")

    began, count = time.perf_counter(), 0
    for segment in home.glob("receipts/*.jsonl"):
        with segment.open("rb") as file:
            count += sum(1 for _ in file)
    reading = time.perf_counter() - began
    print(f"{count:,} receipts; reading their lines takes {reading:.2f} s")

    def report(title: str, *words: str, runs: int = 5) -> None:
        if options.only is None or words[0] in options.only:
            wall, cpu, memory = sorted(cost(home, "audit", *words) for _ in range(runs))[runs // 2]
            print(
                f"{title:<26}{wall:8.2f} s {cpu:8.2f} s CPU {memory:5.0f} MiB {wall / reading:8.2f} x reading"
            )

    shutil.rmtree(home / "tree", ignore_errors=True)
    report("checkpoint, no cache", "checkpoint", runs=1)
    report("checkpoint", "checkpoint")
    report("prove", "prove", str(count // 3))
    report("log --session, first run", "log", "--session", "s7", runs=1)
    report("log --session", "log", "--session", "s7")
    report("verify", "verify", runs=1)


if __name__ == "__main__":
    main()
