"""What a store must do. Each method is one transaction, and whatever it is given is already masked."""

from collections.abc import Collection, Mapping
from typing import Protocol

from msgspec import Struct

from detectors.finding import Finding
from policies import Mark

EVERY_SESSION = ""


class StateError(Exception):
    """The state cannot be read or written. The message says why."""


class View(Struct, frozen=True):
    """All that a decision needs, as of one moment."""

    labels: frozenset[str]
    did: frozenset[str]
    flagged: Mapping[str, tuple[Mark, ...]]  # the server's tools whose definitions have findings
    halted: bool = False


class SessionRecord(Struct, frozen=True):
    name: str
    started: int  # seconds since 1970
    seen: int  # the same, to within an hour
    labels: dict[str, str]  # each with where it came from
    did: list[str]
    risk: float
    halted: bool


class Store(Protocol):
    """For one thread. Every method raises `StateError`, and may be tried again."""

    def view(self, session: str, server: str) -> View:
        """Begins the session if it is new. Cheap, and the same object, while nothing changes."""

    def note(self, session: str, labels: Collection[str], source: str, *, done: bool) -> None:
        """Add labels that came from `source`, and if it is `done`, add `source` to `did`."""

    def sessions(self, name: str | None = None) -> list[SessionRecord]:
        """All of them, the latest first, or the one of that name."""

    def reset(self, session: str) -> None:
        """Clear its labels and its risk, and forget where it met destinations and secrets."""

    def add_risk(self, session: str, points: float) -> None: ...

    def halt(self, session: str) -> None:
        """Refuse its calls, or with `EVERY_SESSION`, everyone's. A halt does not expire."""

    def resume(self, session: str) -> None:
        """Lift its halt, or with `EVERY_SESSION`, every halt."""

    def halts(self) -> list[str]: ...

    def flag_tools(self, server: str, tools: Mapping[str, tuple[Mark, ...]]) -> None:
        """Replace what is known of these tools. One with no marks is clean."""

    def verdicts(self, model: str, definitions: Collection[str]) -> dict[str, tuple[Finding, ...]]:
        """What this model found in each definition that it has scanned. Both are given by digest."""

    def keep_verdicts(self, model: str, verdicts: Mapping[str, tuple[Finding, ...]]) -> None: ...

    def refresh(self) -> None:
        """Called a few times a second, to notice a connection that has gone stale."""

    def close(self) -> None: ...
