"""Puts a relay's requests to the gate."""

from collections.abc import Sequence

from gatewright.gateway.gate import CallResult, Gate, Ruling
from gatewright.gateway.mcp.context import ServerContext
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.observer import RelayObserver


class Decisions:
    def __init__(self, gate: Gate, context: ServerContext, observers: Sequence[RelayObserver]) -> None:
        self._gate = gate
        self._context = context
        self._observers = observers

    def decide(self, request: Request, continues: Ruling | None = None) -> Ruling | None:
        """None if the policy does not govern the request's method."""
        for observer in self._observers:
            observer.deciding(request)
        ruling = None
        try:
            if self._gate.governs(request.method):
                ruling = self._gate.decide(self._context.call(request), continues)
        finally:
            for observer in self._observers:
                observer.decided(request, ruling)
        return ruling

    def decide_embedded(self, requests: Sequence[Request]) -> tuple[Ruling | None, list[CallResult]]:
        """Decides the requests that a server put inside a result.

        Returns the first refusal, if any, and what becomes of those that were allowed.
        """
        allowed: list[Ruling] = []
        for request in requests:
            ruling = self.decide(request)
            if ruling is None:
                continue
            if not ruling.allowed:
                return ruling, [CallResult(unsent, "cancelled") for unsent in allowed]
            allowed.append(ruling)
        return None, [CallResult(ruling, "pending") for ruling in allowed]
