"""Holds the client's requests while they wait for approval, and asks the user about them by elicitation."""

import secrets
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from gatewright.gateway.gate import Gate, Ruling
from gatewright.gateway.gate.approvals import not_given
from gatewright.gateway.mcp import elicitation, replies, retries
from gatewright.gateway.mcp.commands import CLIENT, Command, Send
from gatewright.gateway.mcp.exchanges import Batch
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Request
from gatewright.gateway.mcp.retries import Asked, Retries
from gatewright.gateway.storage.answers import Answer, Ending
from gatewright.gateway.storage.state.approvals import Approval

MAX_HELD = 256
MAX_HELD_BYTES = 64 << 20
PROGRESS_SECONDS = 1.0
QUESTION_SECONDS = 300.0
"""How long a call waits for its question to be answered, if `--ask-timeout` does not say."""
TURN_SECONDS = 15.0
"""How long a call waits behind a question that was sent in a result. A client may drop one silently."""
ALIKE_AT_ONCE = 3
"""How many questions may be open about calls that one grant for the session would cover."""

_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"

Way = Literal["request", "result"]
"""How a question travels: as a request to a client that shook hands, or in a result to a stateless one."""


class Hold(Struct, eq=False):
    """A request that waits for approval."""

    id: Id
    request: Request
    batch: Batch | None
    ruling: Ruling
    approval: Approval
    way: Way | None  # None if the client cannot ask its user
    deadline: float = 0.0
    question: str | None = None  # the id of the open request that asks about it
    progress_sent: int = 0
    progress_due: float = 0.0


class Holds:
    """The held requests of one relay. They are in no `Exchanges`, so a server cannot answer them.

    An answer never releases a call by itself. It changes the approval, and the call is then decided again.
    """

    def __init__(
        self,
        gate: Gate,
        retries: Retries,
        timeout: float,
        clock: Callable[[], float],
        decide: Callable[[Request], Ruling | None],
        dispatch: Callable[[Id, Request, Ruling | None, Batch | None], list[Command]],
    ) -> None:
        self._gate = gate
        self._retries = retries
        self._timeout = timeout
        self._clock = clock
        self._decide = decide
        self._dispatch = dispatch
        self._prefix = f"gatewright-{secrets.token_hex(8)}-"
        self.held: dict[Id, Hold] = {}
        self.capabilities: object = None  # the client's, from its handshake

    def is_question(self, id: object) -> bool:
        """Whether this id is reserved for the gateway's questions, be they open or closed."""
        return type(id) is str and id.startswith(self._prefix)

    def take(self, id: Id, request: Request, ruling: Ruling, batch: Batch | None) -> list[Command]:
        """Holds a request that needs approval, or refuses it if it has no way to wait."""
        way = self._way(request) if ruling.approvers is None else None
        approval = None
        if (way or self._timeout) and self._has_room_for(request):
            approval = self._approval(ruling)
        if approval is None:
            return self._dispatch(id, request, ruling, batch)
        hold = self._begin(Hold(id, request, batch, ruling, approval, way))
        commands = self._ask(hold)
        if id in self.held:  # a question in a result ends the hold
            commands += self._progress(hold)
        return commands

    def answered(self, question: object, result: object) -> list[Command]:
        """Takes the client's reply to a question that was sent as a request."""
        for hold in self.held.values():
            if hold.question == question:
                return self._apply_answer(hold, elicitation.read(result))
        return []

    def retried(
        self, id: Id, request: Request, asked: Asked, result: object, batch: Batch | None
    ) -> list[Command]:
        """Takes a stateless client's retry, which carries the answer to a question in a result."""
        hold = self._begin(Hold(id, request, batch, asked.ruling, asked.approval, "result"))
        return self._apply_answer(hold, elicitation.read(result))

    def cancel(self, id: Id) -> list[Command]:
        hold = self.held[id]
        commands = self._end(hold, None)
        if all(other.approval.id != hold.approval.id for other in self.held.values()):
            self._gate.answer(hold.approval, Answer("cancelled"))
        return commands + self._ask_next()

    def tick(self, *, heard_all: bool) -> list[Command]:
        """Acts on the approvals that were answered elsewhere, times holds out, and reports progress.

        No call runs until the door has `heard_all` of the client's input, which may hold a cancellation.
        """
        before = self._approval_ids()
        commands: list[Command] = []
        if heard_all:
            commands += self._review()
        now = self._clock()
        overdue = [hold for hold in self.held.values() if now >= hold.deadline]
        commands += self._refuse(overdue, "timeout")
        if self._approval_ids() != before:
            commands += self._ask_next()
        if heard_all:
            for hold in self.held.values():
                commands += self._progress(hold)
        return commands

    def close(self, reason: str) -> list[Command]:
        holds = list(self.held.values())
        self._record(holds, Answer("abandoned"))
        commands: list[Command] = []
        for hold in holds:
            commands += self._end(hold, replies.error(hold.id, INTERNAL_ERROR, reason))
        return commands

    def _has_room_for(self, request: Request) -> bool:
        size = sum(len(hold.request.data) for hold in self.held.values())
        return len(self.held) < MAX_HELD and size + len(request.data) <= MAX_HELD_BYTES

    def _approval_ids(self) -> dict[Id, str]:
        return {hold.id: hold.approval.id for hold in self.held.values()}

    def _way(self, request: Request) -> Way | None:
        if not self._gate.believes_client:
            return None
        if replies.is_stateless(request.params):
            capabilities = request.params["_meta"].get(_CAPABILITIES)
            if elicitation.offers_forms(capabilities) and request.method in retries.METHODS:
                return "result"
        elif elicitation.offers_forms(self.capabilities):
            return "request"
        return None

    def _approval(self, ruling: Ruling | None) -> Approval | None:
        if ruling is None or not ruling.approval:
            return None
        return self._gate.find_approval(ruling.approval)

    def _begin(self, hold: Hold) -> Hold:
        patience = QUESTION_SECONDS if hold.way == "request" else TURN_SECONDS
        hold.deadline = self._clock() + (self._timeout or patience)
        self.held[hold.id] = hold
        if hold.batch:
            hold.batch.wait()
        return hold

    def _ask(self, hold: Hold) -> list[Command]:
        """Asks the user, unless the answer to an open question may cover this call too."""
        if hold.way is None or hold.question:
            return []
        if hold.way == "result":
            return self._ask_in_result(hold)
        return self._ask_in_request(hold)

    def _ask_in_result(self, hold: Hold) -> list[Command]:
        unanswered = self._retries.unanswered(TURN_SECONDS)
        if sum(_alike(approval, hold.approval) for approval in unanswered) >= ALIKE_AT_ONCE:
            return []
        state = self._retries.issue(hold.request, hold.ruling, hold.approval)
        return self._end(hold, elicitation.input_required(hold.id, hold.approval, state))

    def _ask_in_request(self, hold: Hold) -> list[Command]:
        asked = [
            other.approval.id
            for other in self.held.values()
            if other.question and _alike(other.approval, hold.approval)
        ]
        # Calls with no target may have little in common, so a few are asked about side by side.
        max_asked = 1 if hold.approval.subject.aimed else ALIKE_AT_ONCE
        if hold.approval.id in asked or len(asked) >= max_asked:
            return []
        hold.question = self._prefix + secrets.token_hex(8)
        return [Send(CLIENT, elicitation.request(hold.question, hold.approval))]

    def _ask_next(self) -> list[Command]:
        commands: list[Command] = []
        for hold in list(self.held.values()):
            commands += self._ask(hold)
        return commands

    def _apply_answer(self, hold: Hold, answer: Answer) -> list[Command]:
        """Records the user's answer, and applies it to every call that was waiting for it."""
        approval = hold.approval
        hold.question = None
        self._gate.answer(approval, answer)
        commands: list[Command] = []
        if answer.ending == "denied":
            # A no stands for this call even if it came too late to change the approval.
            commands += self._turn_down(hold, "denied", is_pending=False)
        commands += self._review(first=hold)

        twins = [other for other in self.held.values() if other.approval.id == approval.id]
        behind = self._queued_behind(approval)
        if answer.ending == "failed" and self._timeout:
            # The client cannot ask, but `gatewright approvals` may still answer.
            for other in twins + behind:
                other.way = None
        elif answer.ending == "allowed":
            # They are still held, so the answer could not be recorded.
            for twin in twins:
                commands += self._turn_down(twin, "failed")
        else:
            for twin in twins:
                commands += self._turn_down(twin, answer.ending)
            commands += self._refuse(behind, "unasked")
        return commands + self._ask_next()

    def _queued_behind(self, approval: Approval) -> list[Hold]:
        """The similar calls whose own questions were put off until this one's answer."""
        asked = {hold.approval.id for hold in self.held.values() if hold.question}
        asked.add(approval.id)
        return [
            hold
            for hold in self.held.values()
            if hold.way and hold.approval.id not in asked and _alike(hold.approval, approval)
        ]

    def _review(self, first: Hold | None = None) -> list[Command]:
        """Acts on the approvals that are no longer pending. A grant for one call goes to `first`."""
        states = self._gate.approval_states({hold.approval.id for hold in self.held.values()})
        commands: list[Command] = []
        for hold in sorted(self.held.values(), key=lambda hold: hold is not first):
            state = states.get(hold.approval.id, "pending")
            if state == "denied":
                commands += self._turn_down(hold, "denied", is_pending=False)
            elif state == "expired":
                self._gate.answer(hold.approval, Answer("timeout"))
                commands += self._turn_down(hold, "timeout", is_pending=False)
            elif state != "pending":
                commands += self._decide_again(hold)
        return commands

    def _decide_again(self, hold: Hold) -> list[Command]:
        ruling = self._decide(hold.request)
        approval = self._approval(ruling)
        if ruling and approval:
            hold.ruling = ruling
            hold.approval = approval
            if ruling.approvers is not None:
                hold.way = None
            return self._withdraw(hold)
        commands = self._withdraw(hold) + self._dispatch(hold.id, hold.request, ruling, hold.batch)
        return commands + self._end(hold, None)

    def _refuse(self, holds: list[Hold], ending: Ending) -> list[Command]:
        self._record(holds, Answer(ending))
        commands: list[Command] = []
        for hold in holds:
            commands += self._turn_down(hold, ending)
        return commands

    def _record(self, holds: list[Hold], answer: Answer) -> None:
        approvals = {hold.approval.id: hold.approval for hold in holds}
        for approval in approvals.values():
            self._gate.answer(approval, answer)

    def _turn_down(self, hold: Hold, ending: Ending, *, is_pending: bool = True) -> list[Command]:
        ruling = not_given(hold.ruling, ending, is_pending=is_pending)
        return self._end(hold, replies.refusal(hold.id, hold.request.method, hold.request.params, ruling))

    def _end(self, hold: Hold, reply: bytes | None) -> list[Command]:
        del self.held[hold.id]
        commands = self._withdraw(hold)
        if reply:
            commands += replies.send(CLIENT, reply, hold.batch)
        if hold.batch:
            commands += hold.batch.release()
        return commands

    def _withdraw(self, hold: Hold) -> list[Command]:
        """Cancels its open question, if it has one."""
        if not hold.question:
            return []
        withdrawal = elicitation.withdrawal(hold.question)
        hold.question = None
        return [Send(CLIENT, withdrawal)]

    def _progress(self, hold: Hold) -> list[Command]:
        token = elicitation.progress_token(hold.request.params)
        now = self._clock()
        if token is None or now < hold.progress_due:
            return []
        hold.progress_sent += 1
        hold.progress_due = now + PROGRESS_SECONDS
        return [Send(CLIENT, elicitation.progress(token, hold.progress_sent, hold.approval))]


def _alike(one: Approval, other: Approval) -> bool:
    """Whether allowing either for the session would allow the other."""
    return (one.subject.grants or one.id) == (other.subject.grants or other.id)
