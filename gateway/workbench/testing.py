"""Runs a policy's `tests:`, each in a rehearsal of its own."""

import time
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.gateway.gate import Ruling
from gatewright.gateway.gate.masking import CallMask
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH
from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.gateway.workbench.servers import AmbiguousError, Servers
from gatewright.policies import Call, Case, Decision, Policy, PolicyError, Session, Step, UndecidableError

_ANY_ARGUMENTS = {"inputSchema": {"type": "object"}}


class Turn(Struct, frozen=True):
    """What came of one of a test's calls."""

    step: Step
    ruling: Ruling
    session: Session  # as the call found it
    decision: Decision | None  # what the rules alone say; None if they have no answer

    @property
    def is_wrong(self) -> bool:
        if (expected := self.step.expected) is None:
            return False
        rules = frozenset(self.ruling.rules)
        return expected.verdict != self.ruling.verdict or expected.rules not in (None, rules)

    @property
    def fired(self) -> set[str]:
        """Also the rules that were outranked, or only observed."""
        decisions = [self.decision, self.decision.observed] if self.decision else []
        ids = [id for d in decisions if d for id in (*d.rules, *d.obstacles) if id is not None]
        return {*self.ruling.rules, *ids}


class Trial(Struct, frozen=True):
    """A test that has been run, as far as its first wrong verdict."""

    case: Case
    turns: tuple[Turn, ...]
    fired: frozenset[str]
    seconds: float

    @property
    def passed(self) -> bool:
        return not self.turns[-1].is_wrong


class Runner:
    def __init__(self, policy: Policy, principal: str, folders: Sequence[str]) -> None:
        """`principal` is for the tests that name none. Relative paths are relative to `folders`."""
        self._policy, self._principal, self._folders = policy, principal, tuple(folders)
        self._servers = Servers(policy)

    def run(self, case: Case) -> Trial:
        """Raises `PolicyError` if a call could be to any of several servers."""
        began, calls = time.monotonic(), [self._call(step) for step in case.steps]
        turns: list[Turn] = []
        fired: set[str] = set()
        start = Session(case.principal or self._principal, case.task, case.labels, claims=case.claims)
        with Rehearsal(self._policy, start) as rehearsal:
            for step, call in zip(case.steps, calls, strict=True):
                for _ in range(step.repeat):
                    turn = self._turn(rehearsal, step, call)
                    fired |= turn.fired
                turns.append(turn)
                if turn.is_wrong:
                    break
        return Trial(case, tuple(turns), frozenset(fired), time.monotonic() - began)

    def _call(self, step: Step) -> Call:
        try:
            server = step.server or self._servers.of(step.tool)
        except AmbiguousError as error:
            raise PolicyError(f"{step.where}: {error}") from None
        call = Call(step.method, server, step.tool, step.arguments, step.definition, self._folders)
        return as_listed(self._policy, call)

    def _turn(self, rehearsal: Rehearsal, step: Step, call: Call) -> Turn:
        session = rehearsal.session()
        ruling = rehearsal.call(call, step.result, error=step.error, approve=step.approve)
        return Turn(step, ruling, session, decision_behind(self._policy, ruling, session))


def as_listed(policy: Policy, call: Call) -> Call:
    """A real server lists its tools, so a made-up call must not be refused for want of a schema."""
    if call.definition is None and policy.validates(call):
        return replace(call, definition=_ANY_ARGUMENTS)
    return call


def decision_behind(policy: Policy, ruling: Ruling, session: Session) -> Decision | None:
    if ruling.action is None or "gatewright/error" in ruling.rules:
        return None
    try:
        return policy.decide(ruling.action, session, CallMask(ruling.call, MAX_SOURCE_LENGTH))
    except UndecidableError:
        return None
