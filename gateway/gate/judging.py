"""Every check that a call must pass, in order. The first that refuses it has the last word."""

from msgspec.structs import replace

from gateway.gate import wording
from gateway.gate.case import Case
from gateway.gate.contracts import breach
from gateway.gate.flow import Flow
from gateway.gate.masking import CallMask
from gateway.gate.memory import Memory
from gateway.gate.pins import Pins
from gateway.gate.records import LONGEST_SOURCE
from gateway.gate.review import poisons
from gateway.gate.ruling import Obstacle
from policies import Action, Call, Policy, Session


class _LateMask:
    """Searches the arguments for secrets only once there is something to mask, which is seldom."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._mask: CallMask | None = None

    def __call__(self, text: str) -> str:
        self._mask = self._mask or CallMask(self._call.arguments, LONGEST_SOURCE)
        return self._mask(text)


class Judging:
    def __init__(self, memory: Memory, flow: Flow, pins: Pins) -> None:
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

    def _halt(self) -> Obstacle | None:
        return (
            Obstacle(("gatewright/halted",), wording.halted(self._memory.name))
            if self._memory.is_halted
            else None
        )

    def _poison(self, policy: Policy, call: Call, session: Session) -> Obstacle | None:
        if call.tool is not None and (marks := self._memory.marks_on(call.tool)):
            listing = Action(Call("tools/list", call.server, call.tool), ())
            if poison := poisons(policy.treat(listing, session, marks)):
                return Obstacle(("gatewright/definition",), wording.poisoned(call, poison))
        return None

    def _explanation(self, policy: Policy, case: Case, session: Session) -> str:
        action = case.action
        words = policy.explain(action, case.decision, CallMask(action.call.arguments, LONGEST_SOURCE))
        if session.labels and policy.decide(action, replace(session, labels=frozenset())).verdict == "allow":
            words += wording.reset(self._memory.name)
        return words
