"""Whether the cost of a call and the size of the state stay flat over one long session.

Every result names a new address, a limit counts every call, and one call in ten sends mail.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from audit import Log
from detectors import Scanner
from gateway.gate import Gate, Passage
from gateway.gate.live_policy import LivePolicy
from gateway.gate.memory import Memory
from gateway.state import Store
from policies import Call, Session

POLICY = "version: 1\nextends: balanced\nlimits: [{id: rate, match: {}, max: 10000000, per: 1d}]\n"
SLICES = 10


def one_call(gate: Gate, number: int) -> float:
    if number % 10:
        call = Call("tools/call", "crm", "get_contact", {"id": number})
    else:
        call = Call("tools/call", "crm", "send_email", {"to": "team@corp.example", "body": f"Row {number}."})
    text = json.dumps({"email": f"p{number}@corp.example", "city": "Leeds"})
    passage = Passage(text, body={"content": [{"type": "text", "text": text}]})
    began = time.thread_time()
    ruling = gate.decide(call)
    gate.scanning.finish([passage])
    review = gate.reviewer.review(ruling, passage, done=True)
    gate.conclude(ruling, "ok", text.encode())
    elapsed = time.thread_time() - began
    assert (ruling.verdict, review) == ("allow", None), ruling.explanation
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    size = parser.parse_args().calls // SLICES
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "policy.yaml").write_text(POLICY)
        store = Store(home)
        gate = Gate(
            LivePolicy(None, home), Log(home), store, Scanner(), Memory(store, "long", "crm", Session())
        )
        print("| Calls | Median cost, to the first slice's | state.db | RSS |\n| --- | --- | --- | --- |")
        first = 0.0
        for start in range(0, size * SLICES, size):
            median = statistics.median(one_call(gate, number) for number in range(start, start + size))
            first = first or median
            state, memory = (home / "state.db").stat().st_size, psutil.Process().memory_info().rss
            print(f"| {start + size:,} | {median / first:.2f}x | {state >> 10:,} KiB | {memory >> 20} MiB |")


if __name__ == "__main__":
    main()
