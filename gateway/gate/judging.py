"""Every check that a call must pass, in order. The first that refuses it has the last word."""

from msgspec.structs import replace

from gatewright.gateway.gate import wording
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.contracts import breach
from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.question import blind_spot_lines, evidence_lines, loss_lines
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH
from gatewright.gateway.gate.review import poisons
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.evidence import Evidence, passage_ids
from gatewright.gateway.gate.warning_signs import WarningSigns
from gatewright.policies import Action, Call, Policy, Session


class _LazyMask:
    """Searches the arguments for secrets only once there is something to mask, which is seldom."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._mask: CallMask | None = None

    def __call__(self, text: str) -> str:
        if self._mask is None:
            self._mask = CallMask(self._call, MAX_SOURCE_LENGTH)
        return self._mask(text)


class Judge:
    def __init__(self, state: SessionState, signs: WarningSigns, pins: Pins, *, serves_tools: bool) -> None:
        self._state = state
        self._signs = signs
        self._pins = pins
        self._serves_tools = serves_tools

    def judge(self, policy: Policy, case: Case, session: Session) -> None:
        """Sets the case's decision and explanation."""
        if self._is_unvetted(policy, case.action.call):
            case.action = replace(case.action, flags=case.action.flags | {"unvetted"})
        case.decision = policy.decide(case.action, session, _LazyMask(case.action.call))
        refusal = self._refusal(policy, case, session)
        if refusal:
            case.refuse(refusal)
        elif case.decision.verdict != "allow":
            case.evidence = _telling(policy, case, session)
            case.explanation = self._explanation(policy, case, session)

    def _is_unvetted(self, policy: Policy, call: Call) -> bool:
        if not policy.reads_vetting or not self._serves_tools or call.tool is None:
            return False
        return not self._pins.is_vetted(call.tool)

    def _refusal(self, policy: Policy, case: Case, session: Session) -> Refusal | None:
        """The checks that no rule can override."""
        call = case.action.call
        if self._state.halted_as is not None:
            return Refusal(("gatewright/halted",), wording.halted(self._state.halted_as))
        refusal = self._tool_poisoning(policy, call, session)
        if refusal or case.decision.verdict == "deny":
            return refusal
        refusal = self._pins.obstacle(policy, call) or breach(policy, case.action, self._pins)
        if refusal or policy.observes:
            return refusal
        return self._signs.loop(case.digest)

    def _tool_poisoning(self, policy: Policy, call: Call, session: Session) -> Refusal | None:
        if call.tool is None:
            return None
        marks = self._state.marks_on(call.tool)
        if not marks:
            return None
        listing = Action(Call("tools/list", call.server, call.tool), ())
        poison = poisons(policy.treat(listing, session, marks))
        if not poison:
            return None
        return Refusal(("gatewright/definition",), wording.poisoned(call, poison))

    def _explanation(self, policy: Policy, case: Case, session: Session) -> str:
        action = case.action
        mask = CallMask(action.call, MAX_SOURCE_LENGTH)
        heading, _, rest = policy.explain(action, case.decision, mask).partition("\n")
        safer = [f"Instead: {loss.instead}" for loss in action.losses if loss.instead][:1]
        words = "\n".join(
            [
                heading,
                *evidence_lines(case.evidence, mask),
                *loss_lines(action, mask),
                *safer,
                *blind_spot_lines(action, mask),
                rest,
            ]
        )
        if policy.is_locked(case.decision):
            return words
        passages = passage_ids(case.evidence)
        if passages:
            return words + wording.dismissal(passages)
        if session.labels:
            unlabelled = replace(session, labels=frozenset())
            unflagged = replace(action, flags=action.flags - {"after_finding"})
            if policy.decide(unflagged, unlabelled).verdict == "allow":
                words += wording.reset(self._state.name)
        return words


def _telling(policy: Policy, case: Case, session: Session) -> list[Evidence]:
    """The evidence for those flags that play a part in the verdict."""
    quoting = {each.flag for each in case.evidence if each.passage}
    bare = case.action.flags - quoting
    notes = [each for each in case.evidence if each.note]
    if not quoting:
        return notes
    others = policy.decide(replace(case.action, flags=bare), session).rules
    telling = {
        flag
        for flag in quoting
        if policy.decide(replace(case.action, flags=bare | {flag}), session).rules != others
    }
    return [*notes, *(each for each in case.evidence if each.passage and each.flag in telling)]
