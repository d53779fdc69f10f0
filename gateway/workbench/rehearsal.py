"""One session through the real gate, with no server: the caller says what each call brings back."""

import functools
import json
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from gatewright.audit import Log
from gatewright.detectors import Scanner
from gatewright.gateway.gate import Gate, Ruling, wording
from gatewright.gateway.gate.approvals import advice
from gatewright.gateway.gate.live_policy import FixedPolicy
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.services import Services
from gatewright.gateway.mcp.message_text import JsonContent
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.tool_results import as_text, tool_result
from gatewright.gateway.storage.answers import Answer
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
        self._caller = Session(session.principal, session.task, claims=session.claims)
        self._gates: dict[str, Gate] = {}  # one for each server, as there is one `gatewright run`
        with ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gatewright-rehearsal-")))
            log = stack.enter_context(closing(Log(home)))
            self._store = stack.enter_context(closing(Store(home)))
            scanning = Scanning(_scanner(), self._store, log)
            self._services = Services(FixedPolicy(policy), log, self._store, scanning, Notices(page=NAME))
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
        reply = encode(_reply(call, result, error=error))
        body = json.loads(reply)  # a copy, since redaction changes it in place
        if not gate.governs(call.method):
            gate.inspect(JsonContent(body), None).review(call, done=False)
            return Ruling(call, "allow")
        first = ruling = gate.decide(call)
        approval = gate.find_approval(first.approval) if approve and first.approval else None
        if approval:
            answer = Answer("allowed", "cli")
            if first.approvers:
                answer = Answer("allowed", "page", by=first.approvers[0])
            gate.answer(approval, answer)
            ruling = gate.decide(call)
        if ruling.allowed:
            failed = error or bool(body.get("isError"))
            gate.finish(ruling, gate.inspect(JsonContent(body), ruling), reply, failed=failed)
        return first

    def decide(self, call: Call) -> Ruling:
        """The ruling on a call that then does not run."""
        return self._gate(call.server).decide(call)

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
            self._gates[server] = Gate(self._services, NAME, server, self._caller)
        return self._gates[server]


def refusal(ruling: Ruling) -> list[str]:
    """What the agent would be told, less the commands that name a rehearsal's session or approval."""
    explanation = ruling.explanation.replace(wording.reset(NAME), "")
    lines = explanation.replace(advice(ruling.approval or "", ruling.approvers), "").splitlines()
    return [line for line in lines if wording.dismiss_command([]) not in line]


@functools.cache
def _scanner() -> Scanner:
    return configured_scanner()


def _reply(call: Call, result: object, *, error: bool) -> Object:
    """The result, or the error, that a server would have sent."""
    if result is None:
        result = "failed" if error else SUCCESS
    if call.tool is None:
        if error:
            return {"message": as_text(result)}
        if isinstance(result, dict):
            return result
        return {"contents": [{"text": as_text(result)}]}
    match result:
        case {"content": [{"type": str()}, *_] | []} if isinstance(result, dict):
            return {**result, "isError": True} if error else result
    return tool_result(result, error=error)
