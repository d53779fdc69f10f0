"""The relay with a real gate, log and store, and a clock that the test moves."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from gatewright.audit import Log
from gatewright.gateway.gate import Gate
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.services import Services
from gatewright.gateway.mcp import Relay
from gatewright.gateway.storage.answers import Answer, Scope, record
from gatewright.gateway.storage.state import Store
from gatewright.gateway.system.settings.classifier import configured_scanner
from gatewright.policies import Session
from support import rpc
from support.rpc import Json
from support.transcript import CleanInspection, Line, Transcript

POLICY = """default: allow
tools:
  save: {effects: {write: $.path}}
  erase: {effects: {delete: $.path}}
rules:
  - {id: check, ask: {tool: deploy}, reason: Releases need a second look.}
  - {id: ledger, ask: {path: /books/**}}
  - {id: erasing, ask: {tool: erase}}
  - {id: reading, ask: {method: resources/read}}
"""


class Unscanning:
    """A gate that passes all that a server says."""

    inspect = CleanInspection

    def __init__(self, gate):
        self._gate = gate

    def __getattr__(self, name):
        return getattr(self._gate, name)


class Asking(Transcript):
    def __init__(
        self,
        cleanup: ExitStack,
        home: Path,
        policy: str = POLICY,
        *,
        timeout: float = 0,
        session: str = "one",
    ) -> None:
        super().__init__()
        self.now, self.home = 1_800_000_000.0, home / "state"
        self.home.mkdir(exist_ok=True)
        (file := home / "policy.yaml").write_text(f"version: 1\n{policy}")
        self.log = cleanup.enter_context(closing(Log(self.home)))
        self.store = cleanup.enter_context(closing(Store(self.home, clock=lambda: self.now)))
        self.policy = LivePolicy(str(file), self.home)
        services = Services(
            self.policy, self.log, self.store, Scanning(configured_scanner, self.store, self.log)
        )
        self.gate = Gate(services, session, "notes", Session("ada"))
        self.relay = Relay(
            Unscanning(self.gate),
            server="notes",
            folders=("/given",),
            max_bytes=1 << 20,
            max_depth=200,
            ask_timeout=timeout,
            clock=lambda: self.now,
        )

    def shake_hands(self, **capabilities: Any) -> None:
        self.client(rpc.request(0, "initialize", capabilities=capabilities))
        self.server(rpc.result(0))

    def tick(self, seconds: float = 0, *, heard_all: bool = True) -> list[Line]:
        self.now += seconds
        return self._lines(self.relay.tick(heard_all=heard_all))

    def attempt(self, tool: str, /, **arguments: Any) -> str | None:
        """None if the call ran, or else the approval that its refusal names."""
        [(to, message)] = self.client(rpc.call("attempt", tool, **arguments))
        if to == "server":
            self.server(rpc.result("attempt"))
            return None
        approval: str = (rpc.decision(message) or {})["approval"]
        return approval

    def pending(self) -> list[str]:
        return [approval.id for approval in self.store.approvals.pending()]

    def allow(self, id: str, scope: Scope = "once") -> bool:
        return self._answer(id, Answer("allowed", "cli", scope))

    def deny(self, id: str) -> bool:
        return self._answer(id, Answer("denied", "cli"))

    def receipts(self, kind: str) -> list[Json]:
        paths = sorted(self.home.glob("receipts/*.jsonl"))
        records = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
        return [record for record in records if record["kind"] == kind]

    def endings(self) -> list[str]:
        return [receipt["outcome"] for receipt in self.receipts("approval")]

    def _answer(self, id: str, answer: Answer) -> bool:
        approval = self.store.approvals.find(id)
        return approval is not None and record(self.store.approvals, self.log, approval, answer)


@pytest.fixture(name="asking")
def asking_fixture(tmp_path: Path) -> Iterator[Callable[..., Asking]]:
    """Makes gateways that share one folder."""
    with ExitStack() as cleanup:
        yield partial(Asking, cleanup, tmp_path)
