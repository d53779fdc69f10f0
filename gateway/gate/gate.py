"""Decides a call, and signs the decision before anyone acts on it."""

import time
from typing import Literal

from msgspec import Struct

from audit import Log, LogError
from gateway import diagnostics
from gateway.gate.live_policy import LivePolicy
from gateway.gate.records import Record, Records
from policies import Action, Call, Decision, Session, UndecidableError

MOST_UNSIGNED = 8

Outcome = Literal["ok", "error", "pending", "cancelled", "unknown"]


class Ruling(Struct, frozen=True):
    """What a door needs in order to act on a decision."""

    call: Call
    verdict: Literal["allow", "ask", "deny"]
    rules: tuple[str, ...] = ()
    receipt: int | None = None
    explanation: str = ""
    began: int = 0  # monotonic nanoseconds

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"


class Gate:
    def __init__(self, policy: LivePolicy, log: Log, name: str, session: Session) -> None:
        self._policy, self._log, self._session = policy, log, session
        self._records = Records(log, name)
        self.unsigned: list[Record] = []

    def governs(self, method: str) -> bool:
        return self._policy.current.governs(method)

    def decide(self, call: Call) -> Ruling:
        """Never raises: whatever goes wrong refuses the call."""
        policy, action, cause = self._policy.current, Action(call, ()), None
        try:
            action = policy.reduce(call)
            decision = policy.decide(action, self._session)
            explanation = "" if decision.verdict == "allow" else policy.explain(action, decision)
        except Exception as error:
            cause = _cause(error)
            decision, explanation = Decision("deny", ("gatewright/error",)), _failure(cause)
        try:
            record = self._records.decision(action, decision, self._session, policy.digest, cause)
            receipt = self._log.append("decision", record)
        except Exception as error:
            return Ruling(call, "deny", ("gatewright/no-receipt",), None, _failure(_cause(error)))
        return Ruling(call, decision.verdict, decision.rules, receipt, explanation, time.monotonic_ns())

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


def _cause(error: Exception) -> str:
    expected = isinstance(error, UndecidableError | LogError)
    cause = str(error) if expected else f"an internal error ({type(error).__name__})"
    diagnostics.warn("refused a call that could not be decided", cause=cause)
    return cause


def _failure(cause: str) -> str:
    return f"Gatewright refused this call, and it did not run. It could not be decided and recorded: {cause}"
