"""What the gate tells a door about a call."""

from typing import Literal

from msgspec import Struct

from audit import LogError
from detectors.secrets import mask
from gateway.state import StateError
from policies import Action, Call, UndecidableError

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

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"


def cause_of(error: Exception) -> str:
    """The words of an unexpected error could hold anything, so only its type is given."""
    if isinstance(error, UndecidableError | LogError | StateError):
        return mask(str(error))
    return f"an internal error ({type(error).__name__})"
