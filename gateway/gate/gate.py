"""Decides a call, and signs the decision before anyone acts on it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gatewright.audit import Log, LogError
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.approvals import Approvals
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.flow import Flow
from gatewright.gateway.gate.judging import Judging
from gatewright.gateway.gate.limits import Limits
from gatewright.gateway.gate.live_policy import PolicyInForce
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import Records
from gatewright.gateway.gate.review import Reviewer
from gatewright.gateway.gate.ruling import Ending, Outcome, Refusal, Ruling, cause_of
from gatewright.gateway.gate.scanning import Scanning
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.storage.state import Store
from gatewright.gateway.system import diagnostics
from gatewright.policies import Action, Call, Decision, Policy, Session

if TYPE_CHECKING:
    from gatewright.detectors import Scanner

MAX_UNSIGNED = 8
MAX_UNSIGNED_LENGTH = 1 << 16  # bytes of a reply that may be kept until its receipt is signed


class Gate:
    def __init__(
        self,
        policy: PolicyInForce,
        log: Log,
        store: Store,
        scanner: "Scanner | Callable[[], Scanner]",
        memory: SessionState,
        *,
        announces: bool = True,
    ) -> None:
        """Unless it `announces`, no webhook hears of its approvals."""
        self._policy, self._log, self._memory = policy, log, memory
        self._records = Records(log, memory.name)
        self._limits = Limits(store.limits, memory.name)
        self._flow = Flow(store.provenance, log, memory)
        pins = Pins(store.pins, log, memory.name, memory.server)
        self._judging = Judging(memory, self._flow, pins)
        self.approvals = Approvals(store.approvals, log, memory.name, announces=announces)
        self.scanning = Scanning(scanner, store, log)
        self.reviewer = Reviewer(policy, log, memory, self.scanning, pins, self._flow)
        self.unsigned: list[Ending] = []
        self.session_name, self.server_name = memory.name, memory.server

    def governs(self, method: str) -> bool:
        return self._policy.current.governs(method)

    def decide(
        self,
        call: Call,
        continues: Ruling | None = None,
        *,
        client_asks: bool = False,
        confinement: Callable[[Decision], Refusal | None] | None = None,
    ) -> Ruling:
        """Never raises: whatever goes wrong refuses the call.

        `continues` is the allowed call that this one repeats because the server asked for input.
        Where the `client_asks`, an `ask` may run without coming back here, so it keeps what it reserved.
        `confinement` may refuse what the policy would let by.
        """
        policy, case = self._policy.current, Case(Action(call, ()))
        try:
            session = self._memory.session()
            case.action = self._flow.flagged(policy.reduce(call), session)
            case.digest = self._records.digest(case.action)
            self._judging.judge(policy, case, session, is_tool=confinement is None)
            if confinement and case.decision.verdict != "deny" and (obstacle := confinement(case.decision)):
                case.refuse(obstacle)
            if continues is not None and case.is_covered_by(continues):
                case.continues = continues.receipt if case.decision.verdict == "ask" else None
                case.allow()
            elif case.decision.verdict != "deny":
                self._reserve(policy, case, session)
            if case.decision.verdict != "allow":
                case.explanation = self._flow.refused(case.digest, case.decision) + case.explanation
        except Exception as error:
            case.error = _reported(error)
            case.refuse(Refusal(("gatewright/error",), wording.undecided(case.error)))
        try:
            self._policy.archive(policy)
            receipt = self._log.append(
                "decision", self._records.decision(case, self._memory.last_read, policy.digest)
            )
        except Exception as error:
            receipt = None
            case.refuse(Refusal(("gatewright/no-receipt",), wording.undecided(_reported(error))))
        if case.decision.verdict == "deny" or (case.decision.verdict == "ask" and not client_asks):
            self._release(case)
        return case.ruling(receipt)

    def record_result(
        self, ruling: Ruling, outcome: Outcome, reply: bytes | None = None, *, exited_zero: bool = False
    ) -> None:
        """Note how a call ended. In a burst, decisions go first and results are signed a few at a time."""
        micros = (time.monotonic_ns() - ruling.began) // 1000
        call, labels = ruling.call, self.reviewer.brought.pop(ruling.receipt or 0, None)
        self.unsigned.append(
            Ending(call.server, call.tool, ruling.receipt, outcome, micros, reply, labels, exited_zero)
        )
        self._flow.ended(ruling, outcome)
        if len(self.unsigned) >= MAX_UNSIGNED or (reply and len(reply) > MAX_UNSIGNED_LENGTH):
            self.flush()

    def vouch(self, prompt: str) -> None:
        """The person named these destinations. Raises `StateError` or `LogError`."""
        self._memory.session()
        self._flow.vouch(prompt)

    def flush(self) -> None:
        """Sign the results that are waiting. A door does so whenever it is idle, and before it exits."""
        endings, self.unsigned = self.unsigned, []
        try:
            for ending in endings:
                self._log.append("result", self._records.result(ending))
        except LogError as error:
            diagnostics.warn("a result has no receipt", decision=ending.decision, cause=error)

    def tick(self) -> None:
        self.flush()
        self._policy.refresh()
        self._memory.refresh()

    def _reserve(self, policy: Policy, case: Case, session: Session) -> None:
        """Limits go first, so that nobody is asked about a call that could not run anyway."""
        reserved = self._limits.reserve(policy, case.action, session)
        if isinstance(reserved, Refusal):
            case.refuse(reserved)
            return
        case.reservation = reserved
        if case.decision.verdict == "ask":
            case.permit = self.approvals.claim(policy, case.action, case.decision, case.digest)
            if case.permit.granted:
                case.allow()
            else:
                case.explanation += case.permit.advice

    def _release(self, case: Case) -> None:
        try:
            if case.reservation:
                self._limits.refund(case.reservation)
            if case.permit and case.permit.granted:
                self.approvals.give_back(case.permit)
        except Exception as error:
            diagnostics.warn("what a refused call had reserved stays used", cause=cause_of(error))


def _reported(error: Exception) -> str:
    diagnostics.warn("refused a call that could not be decided", cause=(cause := cause_of(error)))
    return cause
