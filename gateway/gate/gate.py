"""Decides a call, and signs the decision before anyone acts on it."""

import time

from msgspec.structs import replace

from audit import Log, LogError
from gateway import diagnostics
from gateway.gate import wording
from gateway.gate.live_policy import LivePolicy
from gateway.gate.masking import CallMask
from gateway.gate.memory import Memory
from gateway.gate.records import LONGEST_SOURCE, Record, Records
from gateway.gate.review import Reviewer, poisons
from gateway.gate.ruling import Outcome, Ruling, cause_of
from gateway.gate.scanning import Scanning
from policies import Action, Call, Decision, Policy, Session

MOST_UNSIGNED = 8


class Gate:
    def __init__(self, policy: LivePolicy, log: Log, memory: Memory, scanning: Scanning) -> None:
        self._policy, self._log, self._memory = policy, log, memory
        self._records = Records(log, memory.name)
        self.scanning, self.reviewer = scanning, Reviewer(policy, log, memory, scanning)
        self.unsigned: list[Record] = []

    def governs(self, method: str) -> bool:
        return self._policy.current.governs(method)

    def decide(self, call: Call) -> Ruling:
        """Never raises: whatever goes wrong refuses the call."""
        policy, action, cause = self._policy.current, Action(call, ()), None
        try:
            action = policy.reduce(call)
            decision, explanation = self._judge(policy, action, self._memory.session())
        except Exception as error:
            cause = _reported(error)
            decision, explanation = Decision("deny", ("gatewright/error",)), wording.undecided(cause)
        try:
            record = self._records.decision(action, decision, self._memory.last_read, policy.digest, cause)
            receipt = self._log.append("decision", record)
        except Exception as error:
            return Ruling(call, "deny", ("gatewright/no-receipt",), None, wording.undecided(_reported(error)))
        return Ruling(
            call, decision.verdict, decision.rules, receipt, explanation, time.monotonic_ns(), action
        )

    def conclude(self, ruling: Ruling, outcome: Outcome, reply: bytes | None = None) -> None:
        """Note how a call ended. In a burst, decisions go first and results are signed a few at a time."""
        micros = (time.monotonic_ns() - ruling.began) // 1000
        self.unsigned.append(self._records.result(ruling.call, ruling.receipt, outcome, micros, reply))
        if len(self.unsigned) >= MOST_UNSIGNED:
            self.settle()

    def settle(self) -> None:
        """Sign the results that are waiting. A door does so whenever it is idle, and before it exits."""
        records, self.unsigned = self.unsigned, []
        try:
            for record in records:
                self._log.append("result", record)
        except LogError as error:
            diagnostics.warn("a result has no receipt", decision=record["decision"], cause=error)

    def tick(self) -> None:
        self.settle()
        self._policy.refresh()
        self._memory.refresh()

    def _judge(self, policy: Policy, action: Action, session: Session) -> tuple[Decision, str]:
        call, decision = action.call, policy.decide(action, session)
        if call.tool is not None and (marks := self._memory.marks_on(call.tool)):
            listing = Action(Call("tools/list", call.server, call.tool), ())
            if poison := poisons(policy.treat(listing, session, marks)):
                return Decision("deny", ("gatewright/definition",), decision.facts), wording.poisoned(
                    call, poison
                )
        if decision.verdict == "allow":
            return decision, ""
        explanation = policy.explain(action, decision, CallMask(call.arguments, LONGEST_SOURCE))
        if session.labels and policy.decide(action, replace(session, labels=frozenset())).verdict == "allow":
            explanation += wording.reset(self._memory.name)
        return decision, explanation


def _reported(error: Exception) -> str:
    diagnostics.warn("refused a call that could not be decided", cause=(cause := cause_of(error)))
    return cause
