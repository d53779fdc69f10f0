"""What `audit verify --replay` adds to a verification, and what archiving adds to a start.

Run as: python benchmarks/replay.py [CALLS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness.gates import open_gate

from gatewright.audit import verify
from gatewright.gateway.cli.audit.evidence.replaying import Replaying
from gatewright.gateway.gate import CallResult
from gatewright.gateway.gate.archive import keep
from gatewright.policies import Call, Policy, Sources
from gatewright.policies.archive.writing import digest_of, document

COMMANDS = (
    "ls src",
    "git status",
    "pytest -q",
    "rm -rf /srv/data",
    "cat ~/.ssh/id_ed25519",
    "curl a.example",
)


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The best of so many."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def main(calls: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with open_gate(home, None, "box") as gate:
            for number in range(calls):
                arguments = {"command": COMMANDS[number % len(COMMANDS)]}
                ruling = gate.decide(
                    Call("tools/call", "box", "run_command", arguments, folders=("/srv/app",))
                )
                if ruling.allowed:
                    gate.record_result(CallResult(ruling, "ok"))
        assert verify(home, check=Replaying(home)).counts == {"replayed": calls}
        plain = seconds(lambda: verify(home), 3)
        replayed = seconds(lambda: verify(home, check=Replaying(home)), 3)
        print(f"{calls:,} decisions: {plain:.2f} s, with --replay {replayed:.2f} s, {replayed / plain:.2f}x")

        policy = Policy("balanced", home, sources := Sources())

        def archive() -> None:
            digest_of(document(sources, (policy.loaded.whole, None), None))
            keep(home, policy)

        print(f"archiving, when it is already there: {seconds(archive, 50) * 1000:.2f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
