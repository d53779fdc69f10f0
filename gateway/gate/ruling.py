"""What the gate tells a door about a call."""

from typing import Literal

from msgspec import Struct

from gatewright.audit import LogError
from gatewright.detectors import mask
from gatewright.gateway.storage.state import StateError
from gatewright.policies import Action, Call, UndecidableError

Outcome = Literal["ok", "error", "pending", "cancelled", "unknown"]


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

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"


class Ending(Struct, frozen=True):
    """How an allowed call ended: as much of it as its receipt will need."""

    server: str
    tool: str | None
    decision: int | None
    outcome: Outcome
    micros: int
    reply: bytes | None
    labels: frozenset[str] | None  # that it brought to the session
    exited_zero: bool


class Refusal(Struct, frozen=True):
    """Why a call is refused whatever the rules say."""

    rules: tuple[str, ...]
    explanation: str


def cause_of(error: Exception) -> str:
    """The words of an unexpected error could hold anything, so only its type is given."""
    if isinstance(error, UndecidableError | LogError | StateError):
        return mask(str(error))
    return f"an internal error ({type(error).__name__})"
