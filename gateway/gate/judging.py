"""Every check that a call must pass, in order. The first that refuses it has the last word."""

from msgspec.structs import replace

from gatewright.gateway.gate import wording
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.contracts import breach
from gatewright.gateway.gate.flow import Flow
from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH
from gatewright.gateway.gate.review import poisons
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.gate.session_state import SessionState
from gatewright.policies import Action, Call, Policy, Session


class _LateMask:
    """Searches the arguments for secrets only once there is something to mask, which is seldom."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._mask: CallMask | None = None

    def __call__(self, text: str) -> str:
        self._mask = self._mask or CallMask(self._call.arguments, MAX_SOURCE_LENGTH)
        return self._mask(text)


class Judging:
    def __init__(self, memory: SessionState, flow: Flow, pins: Pins) -> None:
        self._memory, self._flow, self._pins = memory, flow, pins

    def judge(self, policy: Policy, case: Case, session: Session, *, is_tool: bool = True) -> None:
        """What a confined program asks of the network has no definition that could have been vetted."""
        if (
            policy.reads_vetting
            and is_tool
            and (tool := case.action.call.tool) is not None
            and not self._pins.is_vetted(tool)
        ):
            case.action = replace(case.action, flags=case.action.flags | {"unvetted"})
        case.decision = decision = policy.decide(case.action, session, _LateMask(case.action.call))
        obstacle = self._halt() or self._poison(policy, case.action.call, session)
        if obstacle is None and decision.verdict != "deny":
            obstacle = self._pins.obstacle(policy, case.action.call) or breach(
                policy, case.action, self._pins
            )
            if obstacle is None and decision.observed is None:
                obstacle = self._flow.loop(case.digest)
        if obstacle is not None:
            case.refuse(obstacle)
        elif decision.verdict != "allow":
            case.explanation = self._explanation(policy, case, session)

    def _halt(self) -> Refusal | None:
        return (
            Refusal(("gatewright/halted",), wording.halted(self._memory.name))
            if self._memory.is_halted
            else None
        )

    def _poison(self, policy: Policy, call: Call, session: Session) -> Refusal | None:
        if call.tool is not None and (marks := self._memory.marks_on(call.tool)):
            listing = Action(Call("tools/list", call.server, call.tool), ())
            if poison := poisons(policy.treat(listing, session, marks)):
                return Refusal(("gatewright/definition",), wording.poisoned(call, poison))
        return None

    def _explanation(self, policy: Policy, case: Case, session: Session) -> str:
        action = case.action
        words = policy.explain(action, case.decision, CallMask(action.call.arguments, MAX_SOURCE_LENGTH))
        if session.labels and policy.decide(action, replace(session, labels=frozenset())).verdict == "allow":
            words += wording.reset(self._memory.name)
        return words
