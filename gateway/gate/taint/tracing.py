"""Traces a call back to the passages that may be behind it. docs/sessions.md states these rules."""

from collections.abc import Iterator

from gatewright.gateway.gate.taint.after_finding import AfterFinding
from gatewright.gateway.gate.taint.evidence import Evidence
from gatewright.gateway.gate.taint.from_request import FromRequest
from gatewright.gateway.gate.taint.memory import STRANGERS, Memory
from gatewright.gateway.gate.taint.outbound import Outbound
from gatewright.gateway.gate.taint.private_data import PrivateData
from gatewright.gateway.gate.taint.vouching import Vouching
from gatewright.policies import Action, Session

_FINDING_LABELS = frozenset({"injected", "unscanned"})


class Tracer:
    """For one call."""

    def __init__(self, action: Action, session: Session, memory: Memory) -> None:
        self._action = action
        self._session = session
        self._memory = memory

    def trace(self) -> Iterator[Evidence]:
        """The most telling evidence comes first."""
        action = self._action
        memory = self._memory
        vouching = Vouching(action, memory)
        outbound = Outbound(action, memory, vouching)
        if memory.of_role(STRANGERS):
            yield from FromRequest(action, memory, vouching, outbound).evidence()
            yield from PrivateData(action, memory, vouching).evidence()
        yield from outbound.evidence()
        if self._session.labels & _FINDING_LABELS:
            yield from AfterFinding(action, memory, vouching, outbound).evidence()
