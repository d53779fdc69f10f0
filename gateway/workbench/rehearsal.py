"""One session through the real gate, with no server: the caller says what each call brings back."""

import functools
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from gatewright.audit import Log
from gatewright.detectors import Scanner
from gatewright.gateway.gate import Gate, Ruling, wording
from gatewright.gateway.gate.approvals import Answer, advice
from gatewright.gateway.gate.live_policy import FixedPolicy
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.mcp.results import Result, as_text, tool_result
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.pins import Definition, Pin
from gatewright.gateway.system.settings.classifier import configured_scanner
from gatewright.policies import Call, Policy, Session

NAME = "rehearsal"  # of the session
SUCCESS = "ok"

_ANYONE = Session()


class Rehearsal:
    """A context manager. Its log and state are in a scratch folder, which goes when it ends."""

    def __init__(self, policy: Policy, session: Session = _ANYONE) -> None:
        self._policy = FixedPolicy(policy)
        self._caller = Session(session.principal, session.task, claims=session.claims)
        self._gates: dict[str, Gate] = {}  # one for each server, as there is one `gatewright run`
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gatewright-rehearsal-")))
            self._log = stack.enter_context(closing(Log(home)))
            self._store = stack.enter_context(closing(Store(home)))
            self.label(*session.labels)
            for tool in session.did:
                self._store.note(NAME, (), tool, done=True)
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def call(
        self, call: Call, result: object = None, *, error: bool = False, approve: bool = False
    ) -> Ruling:
        """The call's first ruling. If it runs, `result` comes back: text, JSON or a whole MCP result.

        With `approve`, a person says yes, this once, to a call that asks.
        """
        gate = self._gate(call.server)
        if not gate.governs(call.method):
            ruling = Ruling(call, "allow")
            Result(gate, ruling, _body(call, result, error=error)).deliver()
            return ruling
        first = ruling = gate.decide(call)
        if approve and first.approval and (approval := gate.approvals.find(first.approval)):
            gate.approvals.answer(approval, Answer("allowed", "cli"))
            ruling = gate.decide(call)
        if ruling.allowed:
            Result(gate, ruling, _body(call, result, error=error)).deliver()
        return first

    def vet(self, call: Call, *, admitted: bool) -> None:
        """As if `vet` had just admitted this tool, or none of its server's."""
        with self._store.pins.board(call.server) as board:
            board.admit([])
            if admitted and call.tool is not None:
                tool = mask_name(call.tool)
                board.put(pin := board.get(tool) or Pin(call.server, tool, tool, Definition(NAME, None), 0))
                board.admit([(tool, pin.definition.digest)])

    def label(self, *labels: str) -> None:
        if labels:
            self._store.note(NAME, labels, NAME, done=False)

    def session(self) -> Session:
        view = self._store.view(NAME, "")
        return Session(self._caller.principal, self._caller.task, view.labels, view.did, self._caller.claims)

    def _gate(self, server: str) -> Gate:
        if server not in self._gates:
            memory = SessionState(self._store, NAME, server, self._caller)
            self._gates[server] = Gate(
                self._policy, self._log, self._store, _scanner(), memory, announces=False
            )
        return self._gates[server]


def refusal(ruling: Ruling) -> list[str]:
    """What the agent would be told, less the commands that name a rehearsal's session or approval."""
    explanation = ruling.explanation.replace(wording.reset(NAME), "")
    return explanation.replace(advice(ruling.approval or ""), "").splitlines()


@functools.cache
def _scanner() -> Scanner:
    return configured_scanner()


def _body(call: Call, result: object, *, error: bool) -> Object:
    if result is None:
        result = "failed" if error else SUCCESS
    if call.tool is None and error:
        return {"error": {"code": -32603, "message": as_text(result)}}
    if call.tool is None:
        return {"result": result if isinstance(result, dict) else {"contents": [{"text": as_text(result)}]}}
    match result:
        case {"content": [{"type": str()}, *_] | []} if isinstance(result, dict):
            return {"result": {**result, **({"isError": True} if error else {})}}
    return {"result": tool_result(result, error=error)}
