"""The real gate, in this process."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gatewright.audit import Log
from gatewright.detectors import Scanner
from gatewright.gateway.gate import Gate
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.services import Services
from gatewright.gateway.storage.state import Store
from gatewright.policies import Session


@contextmanager
def open_gate(home: Path, policy: str | None, server: str) -> Iterator[Gate]:
    """For one session. When it closes, every receipt is in the log."""
    home.mkdir(mode=0o700, exist_ok=True)
    with closing(Log(home)) as log, closing(Store(home)) as store:
        services = Services(LivePolicy(policy, home), log, store, Scanning(Scanner(), store, log))
        gate = Gate(services, "bench", server, Session())
        yield gate
        gate.flush()
