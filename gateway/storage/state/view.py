"""The types that the store returns, and its error."""

from collections.abc import Mapping

from msgspec import Struct

from gatewright.errors import GatewrightError
from gatewright.policies import Mark

EVERY_SESSION = ""
TEAM_HALT = "(the team)"  # on a laptop, the halt of every session that only its server lifts


class StateError(GatewrightError):
    """The state cannot be read or written. The message says why."""

    count = 0
    """Of those in this process, for its metrics."""

    def __init__(self, *message: object) -> None:
        super().__init__(*message)
        StateError.count += 1


class View(Struct, frozen=True):
    """All that a decision needs, as of one moment."""

    labels: frozenset[str]
    did: frozenset[str]
    flagged: Mapping[str, tuple[Mark, ...]]  # the server's tools whose definitions have findings
    halted_as: str | None = None  # the session whose halt it is under, which is `EVERY_SESSION` for all
    conversations: tuple[str, ...] = ()  # of a client's process: those that are live, the latest first


class SessionRecord(Struct, frozen=True):
    name: str
    started: int  # seconds since 1970
    seen: int  # the same, to within an hour
    labels: dict[str, str]  # each with where it came from
    did: list[str]
    risk: float
    halted: bool
