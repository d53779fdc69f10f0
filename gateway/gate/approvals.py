"""Opens approvals for the calls that need a person, and signs what becomes of them."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.audit import Log, LogError
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.faults import cause_of
from gatewright.gateway.gate.grant_scope import grounds, series
from gatewright.gateway.gate.live_policy import PolicyInForce, file_hash
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.question import question
from gatewright.gateway.gate.ruling import Permit, Ruling
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.evidence import passage_ids
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.approvals import Approval, ApprovalStore, State, Subject
from gatewright.gateway.system import diagnostics, identity
from gatewright.policies import Policy

if TYPE_CHECKING:
    from gatewright.gateway.gate.webhook import Webhook

MAX_GROUNDS = 64

Ending = Literal["allowed", "denied", "dismissed", "timeout", "cancelled", "abandoned", "unasked", "failed"]
# `task` is what `once` means for one of a series of deletions.
Scope = Literal["once", "task", "session", "project"]
Channel = Literal["cli", "console", "elicitation", "client", "gateway"]

_BY_A_PERSON = ("allowed", "denied", "dismissed")
# What each of these endings makes of an approval, and in which states. The others leave it pending.
_CLOSING: dict[Ending, tuple[State, tuple[State, ...]]] = {
    "denied": ("denied", ("pending", "allowed", "series", "granted", "remembered")),
    "cancelled": ("cancelled", ("pending", "allowed")),
    "abandoned": ("cancelled", ("pending", "allowed")),
}
_GRANTS: dict[Scope, State] = {
    "once": "allowed",
    "task": "series",
    "session": "granted",
    "project": "remembered",
}
_DECLINED = "The user has declined this call. Do not try it again unless they tell you to."
_NOT_GIVEN: dict[Ending, str] = {
    "denied": "The user denied it. Do not try it again unless they tell you to.",
    "dismissed": "The user closed the question without answering it.",
    "timeout": "Nobody answered in time.",
    "unasked": "The user was not asked, because a like call has just gone unapproved.",
    "failed": "No usable answer could be had and recorded.",
}


class Answer(Struct, frozen=True):
    """How a wait for a person ended, and through what."""

    ending: Ending
    via: Channel = "gateway"
    scope: Scope = "once"


class Approvals:
    """One session's approvals."""

    def __init__(
        self,
        store: ApprovalStore,
        log: Log,
        state: SessionState,
        policy: PolicyInForce,
        webhook: "Webhook | None",
    ) -> None:
        self._store = store
        self._log = log
        self._state = state
        self._policy = policy
        self._webhook = webhook

    def claim(self, policy: Policy, case: Case) -> Permit:
        """For an `ask`: atomically use up a grant that covers it, or else open (or find) its approval."""
        subject = self._subject(policy, case)
        approval, is_new = self._store.claim(self._state.name, policy.digest, case.digest, subject)
        if approval.state != "pending":
            return Permit(approval.id, True)
        if is_new and self._webhook:
            text = f"Gatewright: approval {approval.id} is pending. `gatewright approvals list` shows it."
            self._webhook.announce({**summary(approval), "text": text})
        if self._store.was_denied(self._state.name, case.digest):
            return Permit(approval.id, False, f"\n{_DECLINED}{advice(approval.id)}", was_declined=True)
        return Permit(approval.id, False, advice(approval.id))

    def begin_task(self) -> None:
        """The user has typed a prompt, so what they said of the last task's calls no longer holds."""
        self._store.end_task(self._state.name)

    def give_back(self, permit: Permit) -> None:
        """The call that a granted permit was claimed for was never dispatched."""
        if permit.id:
            self._store.give_back(permit.id)

    def find(self, id: str) -> Approval | None:
        try:
            return self._store.find(id)
        except StateError as error:
            diagnostics.warn("an approval could not be read", cause=cause_of(error))
            return None

    def states(self, ids: Collection[str]) -> dict[str, State]:
        """Empty if they cannot be read: the calls then go on waiting."""
        try:
            return self._store.states(ids)
        except StateError:
            return {}

    def answer(self, approval: Approval, answer: Answer) -> None:
        try:
            record(self._store, self._log, approval, answer)
        except (StateError, LogError) as error:
            diagnostics.warn("an answer was not recorded", approval=approval.id, cause=cause_of(error))

    def hand_over(self, approval: Approval) -> None:
        """The client's own prompt is about to ask. Raises `StateError` or `LogError`."""
        self._store.hand_over(approval.id)
        self._log.append("approval", _receipt(approval, "asked", "client"))

    def ran(self, id: str) -> None:
        """A call that was handed over has run, so the person allowed it. Its approval is used up."""
        approval = self._store.find(id)
        if approval is None:
            return
        if approval.subject.series and record(self._store, self._log, approval, Answer("allowed", "client")):
            return
        self._store.close(id, "used", ("pending", "allowed"))
        self._log.append("approval", _receipt(approval, "allowed", "client", "once"))

    def _subject(self, policy: Policy, case: Case) -> Subject:
        call = case.action.call
        found = grounds(call, case.decision)
        widening = found if len(found) <= MAX_GROUNDS else []
        like = series(policy, case.action, self._state.last_read)
        return Subject(
            server=mask_name(call.server),
            method=mask_name(call.method),
            tool=call.tool and mask_name(call.tool),
            rules=case.decision.rules,
            reasons=tuple(sorted({ground.rule or "" for ground in found})),
            grants=tuple(sorted(map(self._digest, widening))),
            aimed=all(ground.key not in ("tool", "method") for ground in found),
            question=question(policy, case, widening, is_series=bool(like)),
            passages=tuple(passage_ids(case.evidence)),
            policy_reference=self._policy.reference,
            policy_contents=self._policy.contents,
            project_policies=tuple(
                (str(each.path), file_hash(each.path)) for each in policy.layers if each.name == "project"
            ),
            series=self._digest((like, case.decision.rules)) if like else "",
            project=case.project,
            host=mask_name(found[-1].target[0]) if case.can_be_remembered else "",
        )

    def _digest(self, value: object) -> str:
        return self._log.digest(json.dumps(value).encode())


def record(store: ApprovalStore, log: Log, approval: Approval, answer: Answer) -> bool:
    """Sign an answer and act on it. False if a person's answer came too late to count."""
    ending = answer.ending
    if ending == "allowed":
        scope = scope_given(approval, answer)
        receipt = _receipt(approval, ending, answer.via, scope)
        return store.allow(approval.id, _GRANTS[scope], sign=partial(log.append, "approval", receipt))
    # The other way round from a grant: a log that cannot be written must not keep an approval open.
    if ending in _CLOSING and not store.close(approval.id, *_CLOSING[ending]) and ending in _BY_A_PERSON:
        return False
    log.append("approval", _receipt(approval, ending, answer.via))
    return True


def scope_given(approval: Approval, answer: Answer) -> Scope:
    if answer.scope == "project" and approval.subject.host:
        return "project"
    if answer.scope == "session" and approval.subject.grants:
        return "session"
    return "task" if approval.subject.series else "once"


def not_given(ruling: Ruling, ending: Ending, *, is_pending: bool) -> Ruling:
    """The refusal of a call that waited in vain. Only a pending approval is worth naming."""
    how = advice(ruling.approval or "")
    explanation = f"{ruling.explanation.replace(how, '')}\n{_NOT_GIVEN[ending]}"
    return replace(ruling, explanation=explanation + how if is_pending else explanation)


def summary(approval: Approval) -> dict[str, object]:
    """Which call it is, without its arguments."""
    return {
        "id": approval.id,
        **_about(approval),
        "expires": datetime.fromtimestamp(approval.expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def advice(id: str) -> str:
    return (
        f"\nTo approve this call, the user can run: gatewright approvals allow {id}\n"
        "Once they have, make the same call again."
    )


def _receipt(approval: Approval, outcome: str, via: Channel, scope: Scope | None = None) -> dict[str, object]:
    return {
        "approval": approval.id,
        **_about(approval),
        "policy": approval.policy,
        "digest": approval.digest,
        "outcome": outcome,
        "by": identity.principal() if outcome in _BY_A_PERSON else None,
        "via": via,
        "scope": scope,
    }


def _about(approval: Approval) -> dict[str, object]:
    subject = approval.subject
    return {
        "session": approval.session,
        "server": subject.server,
        "method": subject.method,
        "tool": subject.tool,
        "rules": subject.rules,
    }
