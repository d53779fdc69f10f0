"""Holds a request while a person is asked about it."""

import asyncio
import time
from collections.abc import Hashable
from weakref import WeakValueDictionary

from gatewright.gateway.gate import Gate, Restriction, Ruling
from gatewright.gateway.gate.approvals import not_given
from gatewright.gateway.storage.answers import Answer
from gatewright.gateway.system import diagnostics
from gatewright.policies import Call

POLL_SECONDS = 0.2
QUIET_SECONDS = 600  # after a question that got no approval, its like is refused without a wait
MAX_UNAPPROVED = 1024


class Questions:
    """With no `seconds` to wait, an `ask` is refused at once, and a retry finds its approval."""

    def __init__(self, gate: Gate, seconds: float) -> None:
        self._gate = gate
        self._seconds = seconds
        self._turns: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
        self._unapproved: dict[Hashable, float] = {}

    async def decide(self, call: Call, restriction: Restriction | None) -> Ruling:
        """Requests to one host take turns, so that a burst of them is one question."""
        if restriction is None or restriction.question is None:
            return await self._decide(call, restriction)
        async with self._turns.setdefault(restriction, asyncio.Lock()):
            return await self._decide(call, restriction)

    async def _decide(self, call: Call, restriction: Restriction | None) -> Ruling:
        ruling = self._gate.decide(call, restriction=restriction)
        if ruling.approval is None or not self._seconds:
            return ruling
        topic = restriction or ruling.digest
        if time.monotonic() < self._unapproved.get(topic, 0):
            return ruling
        how = (
            "Answer with `gatewright approvals watch`"
            if ruling.approvers is None
            else "An approver must answer"
        )
        diagnostics.warn(f"a request waits. {how}", approval=ruling.approval)
        state = await self._answer(ruling.approval)
        if state not in ("pending", "denied", "cancelled", "expired"):
            return self._gate.decide(call, restriction=restriction)
        if len(self._unapproved) >= MAX_UNAPPROVED:
            self._unapproved.clear()
        self._unapproved[topic] = time.monotonic() + QUIET_SECONDS
        if state == "denied":
            return not_given(ruling, "denied", is_pending=False)
        approval = self._gate.find_approval(ruling.approval)
        if approval and state == "pending":
            self._gate.answer(approval, Answer("timeout"))
        return not_given(ruling, "timeout", is_pending=state == "pending")

    async def _answer(self, id: str) -> str:
        """The approval's state once it is no longer pending, or once the time is up."""
        deadline = time.monotonic() + self._seconds
        state = "pending"
        while state == "pending" and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            state = self._gate.approval_states([id]).get(id, "pending")
        return state
