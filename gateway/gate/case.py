"""The working state of one call while the gate decides it."""

import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.gate.ruling import HostQuestion, Permit, Refusal, Ruling
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.storage.state.limits import Reservation
from gatewright.policies import Action, Decision, Effect, Hit


class Case(Struct):
    """It starts as a refusal, so a check that never finishes allows nothing."""

    action: Action
    digest: str = ""
    decision: Decision = Decision("deny", ())
    explanation: str = ""
    evidence: Sequence[Evidence] = ()  # for its taint flags
    error: str | None = None
    reservation: Reservation | None = None
    permit: Permit | None = None
    continues: int | None = None  # the receipt of the allowed call whose approval answers this one too
    door_reason: str = ""  # why the door asks. Its rule is then the decision's last.
    project: str = ""  # for which the answer to the door's question may be remembered

    @property
    def can_be_remembered(self) -> bool:
        """An answer that outlives the policy must not cover any of its rules."""
        rules = {*self.decision.rules, *(hit.rule for hit in self.decision.hits)}
        return bool(self.project) and len(rules) == 1

    def is_covered_by(self, earlier: Ruling) -> bool:
        """Whether this is the same act as an allowed one, with no new reason against it."""
        if earlier.digest != self.digest:
            return False
        if self.decision.verdict == "ask":
            return set(self.decision.rules) <= set(earlier.rules)
        return self.decision.verdict == "allow"

    def allow(self) -> None:
        """The rules that asked stay in the decision, beside the approval that answered them."""
        self.decision = replace(self.decision, verdict="allow")
        self.explanation = ""

    def refuse(self, refusal: Refusal) -> None:
        self.decision = Decision("deny", refusal.rules, self.decision.facts)
        self.explanation = refusal.explanation

    def ask(self, why: Refusal, about: HostQuestion) -> None:
        """Adds a door's question to any that the policy has, so that a person is asked once."""
        (rule,) = why.rules
        aimed = (e for e in self.action.effects if e.host == about.host and not (e.guessed or e.unknown))
        hit = Hit(rule, next(aimed, Effect("send", host=about.host, port=about.port)))
        if self.decision.verdict == "allow":
            self.decision = replace(self.decision, verdict="ask", rules=(), hits=())
            self.explanation = "Gatewright needs a person's approval for this request, and it was not sent."
        decision = self.decision
        self.decision = replace(decision, rules=(*decision.rules, rule), hits=(*decision.hits, hit))
        self.door_reason = f"Rule {rule}: {why.explanation}"
        self.explanation += f"\n{self.door_reason}"
        self.project = about.project

    def ruling(self, receipt: int | None, session: str) -> Ruling:
        approval = None
        approvers = None
        if self.permit and self.decision.verdict == "ask":
            approval = self.permit.id
            approvers = self.permit.approvers
        return Ruling(
            call=self.action.call,
            verdict=self.decision.verdict,
            rules=self.decision.rules,
            receipt=receipt,
            explanation=self.explanation,
            began=time.monotonic_ns(),
            action=self.action,
            digest=self.digest,
            approval=approval,
            session=session,
            approvers=approvers,
        )
