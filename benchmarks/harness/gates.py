"""The real gate, in this process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from audit import Log
from detectors import Scanner
from gateway.gate import Gate
from gateway.gate.live_policy import LivePolicy
from gateway.gate.memory import Memory
from gateway.state import Store
from policies import Session


@contextmanager
def open_gate(home: Path, policy: str | None, server: str) -> Iterator[Gate]:
    """For one session. When it closes, every receipt is in the log."""
    home.mkdir(mode=0o700, exist_ok=True)
    with closing(Log(home)) as log, closing(Store(home)) as store:
        memory = Memory(store, "bench", server, Session())
        yield (gate := Gate(LivePolicy(policy, home), log, store, Scanner(), memory))
        gate.settle()
