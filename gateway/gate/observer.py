"""A gate that tells observers what it does. With none, the plain gate is used and nothing is spent."""

import time
from collections.abc import Collection, Sequence
from typing import Any, Protocol

from gatewright.gateway.gate import Gate, Outcome, Ruling
from gatewright.policies import Call


class Observer(Protocol):
    """`server` is the gate's. No method may raise or wait."""

    def decided(self, server: str, ruling: Ruling, seconds: float) -> None: ...

    def concluded(self, server: str, outcome: Outcome, seconds: float) -> None: ...

    def found(self, server: str, findings: Collection[tuple[str, str]], receipt: int) -> None:
        """The kind of each finding in one message, and what was done about it."""


class ObservedGate(Gate):
    def __init__(self, *parts: Any, observers: Sequence[Observer]) -> None:
        super().__init__(*parts)
        server, self._observers = self.server_name, observers

        def found(findings: Collection[tuple[str, str]], receipt: int) -> None:
            for observer in observers:
                observer.found(server, findings, receipt)

        self.reviewer.on_findings = found

    def decide(self, call: Call, continues: Ruling | None = None, **options: Any) -> Ruling:
        began = time.monotonic_ns()
        ruling = super().decide(call, continues, **options)
        for observer in self._observers:
            observer.decided(self.server_name, ruling, (ruling.began - began) / 1e9)
        return ruling

    def record_result(
        self, ruling: Ruling, outcome: Outcome, reply: bytes | None = None, **options: Any
    ) -> None:
        seconds = (time.monotonic_ns() - ruling.began) / 1e9
        super().record_result(ruling, outcome, reply, **options)
        for observer in self._observers:
            observer.concluded(self.server_name, outcome, seconds)
