"""Opens approvals for the calls that need a person, and signs what becomes of them."""

import json
from collections.abc import Collection

from msgspec.structs import replace

from gatewright.audit import Log, LogError
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.faults import cause_of
from gatewright.gateway.gate.grant_scope import grounds, series
from gatewright.gateway.gate.live_policy import PolicyInForce, file_hash
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.gate.question import question
from gatewright.gateway.gate.ruling import Permit, Refusal, Ruling
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.evidence import passage_ids
from gatewright.gateway.storage.answers import Answer, Ending, other_than, receipt, record
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.approvals import Approval, ApprovalStore, State, Subject
from gatewright.gateway.system import diagnostics
from gatewright.policies import Policy

MAX_GROUNDS = 64

_DECLINED = "The user has declined this call. Do not try it again unless they tell you to."
_UNREACHABLE = (
    "Its rule names who must approve, and they cannot be asked from here. "
    "That needs `gatewright serve`, or a laptop that has joined a team."
)
_NOT_GIVEN: dict[Ending, str] = {
    "denied": "The user denied it. Do not try it again unless they tell you to.",
    "dismissed": "The user closed the question without answering it.",
    "timeout": "Nobody answered in time.",
    "unasked": "The user was not asked, because a like call has just gone unapproved.",
    "failed": "No usable answer could be had and recorded.",
}


class Approvals:
    """One session's approvals."""

    def __init__(
        self,
        store: ApprovalStore,
        log: Log,
        state: SessionState,
        policy: PolicyInForce,
        notices: Notices,
    ) -> None:
        self._store = store
        self._log = log
        self._state = state
        self._policy = policy
        self._notices = notices

    def claim(self, policy: Policy, case: Case, caller: str) -> Permit | Refusal:
        """For an `ask`: atomically use up a grant that covers it, or else open (or find) its approval."""
        approvers = policy.approvers(case.decision)
        if approvers is None:
            subject = self._subject(policy, case)
        elif self._store.was_denied(self._state.name, case.digest):  # or each repeat would ring their phones
            return Refusal(("gatewright/declined",), wording.DENIED_BY_APPROVER)
        else:
            subject = self._subject_for(approvers, policy, case, caller)
        approval, is_new = self._store.claim(self._state.name, policy.digest, case.digest, subject)
        if approval.state != "pending":
            return Permit(approval.id, True)
        if is_new:
            self._notices.announce(approval)
        if subject.approvers is not None:
            words = advice(approval.id, subject.approvers)
            if not self._notices.reaches_approvers:
                words = f"\n{_UNREACHABLE}"
            return Permit(approval.id, False, words, approvers=subject.approvers)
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
        self._log.append("approval", receipt(approval, "asked", "client"))

    def ran(self, id: str) -> None:
        """A call that was handed over has run, so the person allowed it. Its approval is used up."""
        approval = self._store.find(id)
        if approval is None:
            return
        if approval.subject.series and record(self._store, self._log, approval, Answer("allowed", "client")):
            return
        self._store.close(id, "used", ("pending", "allowed"))
        self._log.append("approval", receipt(approval, "allowed", "client", "once"))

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

    def _subject_for(self, approvers: tuple[str, ...], policy: Policy, case: Case, caller: str) -> Subject:
        """An approver answers for one run of one call, so no wider grant covers it or comes of it."""
        caller = mask_name(caller) if self._notices.has_page else ""
        return replace(
            self._subject(policy, case),
            question=question(policy, case, (), is_series=False, is_for_user=False),
            grants=(),
            series="",
            project="",
            host="",
            approvers=other_than(caller, approvers),
            caller=caller,
        )

    def _digest(self, value: object) -> str:
        return self._log.digest(json.dumps(value).encode())


def not_given(ruling: Ruling, ending: Ending, *, is_pending: bool) -> Ruling:
    """The refusal of a call that waited in vain. Only a pending approval is worth naming."""
    if ruling.approvers is not None and ending == "denied":
        return replace(ruling, explanation=wording.DENIED_BY_APPROVER)
    if _UNREACHABLE in ruling.explanation:
        return ruling
    how = advice(ruling.approval or "", ruling.approvers)
    explanation = f"{ruling.explanation.replace(how, '')}\n{_NOT_GIVEN[ending]}"
    return replace(ruling, explanation=explanation + how if is_pending else explanation)


def advice(id: str, approvers: tuple[str, ...] | None = None) -> str:
    if approvers is not None:
        retry = f" Tell the user, and make the same call again once approval {id} is given."
        return f"\n{wording.who_approves(approvers)}{retry if approvers else ''}"
    return (
        f"\nTo approve this call, the user can run: gatewright approvals allow {id}\n"
        "Once they have, make the same call again."
    )
