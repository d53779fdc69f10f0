"""A call on its way through the gate."""

import time

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.gate.approvals import Permit
from gatewright.gateway.gate.limits import Reservation
from gatewright.gateway.gate.ruling import Refusal, Ruling
from gatewright.policies import Action, Decision


class Case(Struct):
    action: Action
    digest: str = ""
    decision: Decision = Decision("deny", ())
    explanation: str = ""
    error: str | None = None
    reservation: Reservation | None = None
    permit: Permit | None = None
    continues: int | None = None  # the receipt of the allowed call whose approval answers this one too

    def is_covered_by(self, earlier: Ruling) -> bool:
        """Whether this is the same act as an allowed one, with no new reason against it."""
        verdict, rules = self.decision.verdict, self.decision.rules
        answered = verdict == "allow" or (verdict == "ask" and set(rules) <= set(earlier.rules))
        return answered and earlier.digest == self.digest

    def allow(self) -> None:
        """The rules that asked stay in the decision, beside the approval that answered them."""
        self.decision, self.explanation = replace(self.decision, verdict="allow"), ""

    def refuse(self, obstacle: Refusal) -> None:
        self.decision = Decision("deny", obstacle.rules, self.decision.facts)
        self.explanation = obstacle.explanation

    def ruling(self, receipt: int | None) -> Ruling:
        verdict, rules = self.decision.verdict, self.decision.rules
        approval = self.permit.id if self.permit and verdict == "ask" else None
        began = time.monotonic_ns()
        return Ruling(
            self.action.call,
            verdict,
            rules,
            receipt,
            self.explanation,
            began,
            self.action,
            self.digest,
            approval,
        )
