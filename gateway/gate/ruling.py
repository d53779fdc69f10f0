"""The values that pass between a door and the gate."""

from typing import Literal

from msgspec import Struct

from gatewright.audit import Digester
from gatewright.policies import Action, Call, Decision

Outcome = Literal["ok", "error", "pending", "cancelled", "unknown"]

NO_LABELS: frozenset[str] = frozenset()


class Ruling(Struct, frozen=True):
    """What a door needs in order to act on a decision."""

    call: Call
    verdict: Literal["allow", "ask", "deny"]
    rules: tuple[str, ...] = ()
    receipt: int | None = None
    explanation: str = ""
    began: int = 0  # monotonic nanoseconds
    action: Action | None = None
    digest: str = ""  # of the canonical action
    approval: str | None = None  # that an `ask` waits for
    session: str = ""  # that its receipt is filed under
    approvers: tuple[str, ...] | None = None  # if only they can answer, so that the user is not asked

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"


class Refusal(Struct, frozen=True):
    """A reason to refuse a call that does not come from the policy's rules."""

    rules: tuple[str, ...]
    explanation: str


class HostQuestion(Struct, frozen=True):
    """What a door would have a person asked about a host, in place of refusing it."""

    host: str
    port: int
    project: str = ""  # the folder for which the answer may be remembered


class Restriction(Struct, frozen=True):
    """A door's own objection to a call, such as a host that its sandbox does not list."""

    refusal: Refusal
    lifted_by: frozenset[str] = frozenset()  # the policy's rules that name the call's target
    question: HostQuestion | None = None  # with one, the refusal's explanation is the reason for asking

    def applies_to(self, decision: Decision) -> bool:
        """It is lifted if one of those rules allows the call, or if a person must approve it anyway."""
        if decision.verdict == "deny":
            return False
        if decision.verdict == "ask":
            return not self.lifted_by
        return self.lifted_by.isdisjoint(decision.rules)


class Permit(Struct, frozen=True):
    """The approval that an `ask` either used up or opened."""

    id: str | None
    granted: bool
    advice: str = ""  # if it is not granted: how a person approves
    was_declined: bool = False
    approvers: tuple[str, ...] | None = None


class StreamedReply:
    """The digest and size of a reply that is too long to keep for its receipt."""

    def __init__(self, digester: Digester) -> None:
        self._digester = digester
        self.size = 0

    def add(self, data: bytes) -> None:
        self._digester.update(data)
        self.size += len(data)

    def digest(self) -> str:
        return self._digester.digest()


class CallResult(Struct, frozen=True):
    """How an allowed call ended."""

    ruling: Ruling
    outcome: Outcome
    reply: bytes | StreamedReply | None = None
    labels: frozenset[str] = NO_LABELS  # that the reply added to the session
    exited_zero: bool = False  # the client's own shell ran the command to its end, with status 0
