"""The interface through which metrics and traces watch a gate."""

from collections.abc import Collection
from typing import Protocol

from gatewright.gateway.gate.ruling import Outcome, Ruling


class Observer(Protocol):
    """`server` is the gate's. No method may raise or wait."""

    def decided(self, server: str, ruling: Ruling, seconds: float) -> None:
        """A decision took this long."""

    def concluded(self, server: str, outcome: Outcome, seconds: float) -> None:
        """An allowed call ended, this long after its decision."""

    def found(self, server: str, findings: Collection[tuple[str, str]], receipt: int) -> None:
        """The kind of each finding in one message, and what was done about it."""
