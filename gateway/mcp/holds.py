"""The client's requests that wait for a person, and the questions that are open about them."""

import secrets
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from gatewright.gateway.gate import Gate, Ruling
from gatewright.gateway.gate.approvals import Answer, Ending, not_given
from gatewright.gateway.mcp import elicitation, replies, retries
from gatewright.gateway.mcp.commands import CLIENT, Command, Send
from gatewright.gateway.mcp.exchanges import Batch
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Request
from gatewright.gateway.mcp.retries import Asked, Retries
from gatewright.gateway.storage.state.approvals import Approval

MAX_HELD = 256
MAX_HELD_BYTES = 64 << 20
PROGRESS_SECONDS = 1.0
QUESTION_SECONDS = 300.0
"""How long a call waits for its question to be answered, if `--ask-timeout` does not say."""
TURN_SECONDS = 15.0
"""How long one waits behind a question in a result: a client that drops such a question does not say so."""
ALIKE_AT_ONCE = 3

_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"

Way = Literal["request", "result"]
"""How a question travels: as a request to a client that shook hands, or in a result to a stateless one."""


class Hold(Struct, eq=False):
    id: Id
    request: Request
    batch: Batch | None
    ruling: Ruling
    approval: Approval
    way: Way | None
    deadline: float = 0.0
    question: str | None = None  # the id of the open request that asks about it
    progress_sent: int = 0
    progress_due: float = 0.0


class Holds:
    """A held request is in no `Exchanges`, so a server cannot answer it.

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
        self._gate, self._retries, self._timeout, self._clock = gate, retries, timeout, clock
        self._decide, self._dispatch = decide, dispatch
        self._prefix = f"gatewright-{secrets.token_hex(8)}-"
        self.held: dict[Id, Hold] = {}
        self.capabilities: object = None  # the client's, from its handshake

    def is_question(self, id: object) -> bool:
        """Whether only the gateway may use this id, also once the question is closed."""
        return type(id) is str and id.startswith(self._prefix)

    def take(self, id: Id, request: Request, ruling: Ruling, batch: Batch | None) -> list[Command]:
        """Hold a request that needs approval, or refuse it if it has no way to wait."""
        way, size = self._way(request), sum(len(hold.request.data) for hold in self.held.values())
        has_room = len(self.held) < MAX_HELD and size + len(request.data) <= MAX_HELD_BYTES
        if not (has_room and (way or self._timeout) and (approval := self._approval(ruling))):
            return self._dispatch(id, request, ruling, batch)
        hold = self._begin(Hold(id, request, batch, ruling, approval, way))
        return self._ask(hold) + (self._progress(hold) if id in self.held else [])

    def answered(self, question: object, result: object) -> list[Command]:
        hold = next((hold for hold in self.held.values() if hold.question == question), None)
        return self._hear(hold, elicitation.read(result)) if hold else []

    def retried(
        self, id: Id, request: Request, asked: Asked, result: object, batch: Batch | None
    ) -> list[Command]:
        hold = self._begin(Hold(id, request, batch, asked.ruling, asked.approval, "result"))
        return self._hear(hold, elicitation.read(result))

    def cancel(self, id: Id) -> list[Command]:
        hold = self.held[id]
        commands = self._end(hold, None)
        if all(other.approval.id != hold.approval.id for other in self.held.values()):
            self._gate.answer(hold.approval, Answer("cancelled"))
        return commands + self._ask_next()

    def tick(self, *, heard_all: bool) -> list[Command]:
        """Unless all that the client has sent has been heard, nothing runs: it may hold a cancellation."""
        before = [(hold.id, hold.approval.id) for hold in self.held.values()]
        commands, now = self._review() if heard_all else [], self._clock()
        commands += self._refuse([hold for hold in self.held.values() if now >= hold.deadline], "timeout")
        if before != [(hold.id, hold.approval.id) for hold in self.held.values()]:
            commands += self._ask_next()
        if heard_all:
            commands += [command for hold in self.held.values() for command in self._progress(hold)]
        return commands

    def close(self, reason: str) -> list[Command]:
        holds, commands = [*self.held.values()], []
        self._record(holds, Answer("abandoned"))
        for hold in holds:
            commands += self._end(hold, replies.error(hold.id, INTERNAL_ERROR, reason))
        return commands

    def _way(self, request: Request) -> Way | None:
        if not replies.is_stateless(request.params):
            return "request" if elicitation.offers_forms(self.capabilities) else None
        offered = elicitation.offers_forms(request.params["_meta"].get(_CAPABILITIES))
        return "result" if offered and request.method in retries.METHODS else None

    def _approval(self, ruling: Ruling | None) -> Approval | None:
        return self._gate.find_approval(ruling.approval) if ruling and ruling.approval else None

    def _begin(self, hold: Hold) -> Hold:
        patience = QUESTION_SECONDS if hold.way == "request" else TURN_SECONDS
        hold.deadline = self._clock() + (self._timeout or patience)
        self.held[hold.id] = hold
        if hold.batch:
            hold.batch.wait()
        return hold

    def _ask(self, hold: Hold) -> list[Command]:
        """Put its question, unless it is one of a burst whose first answer may settle them all."""
        if hold.way is None or hold.question:
            return []
        if hold.way == "result":
            if sum(_alike(a, hold.approval) for a in self._retries.unanswered(TURN_SECONDS)) >= ALIKE_AT_ONCE:
                return []
            state = self._retries.issue(hold.request, hold.ruling, hold.approval)
            return self._end(hold, elicitation.input_required(hold.id, hold.approval, state))
        open = [h.approval.id for h in self.held.values() if h.question and _alike(h.approval, hold.approval)]
        # Calls with no target may have little in common, so a few are put side by side.
        if hold.approval.id in open or len(open) >= (1 if hold.approval.subject.aimed else ALIKE_AT_ONCE):
            return []
        hold.question = self._prefix + secrets.token_hex(8)
        return [Send(CLIENT, elicitation.request(hold.question, hold.approval))]

    def _ask_next(self) -> list[Command]:
        return [command for hold in [*self.held.values()] for command in self._ask(hold)]

    def _hear(self, hold: Hold, answer: Answer) -> list[Command]:
        approval, hold.question = hold.approval, None
        self._gate.answer(approval, answer)
        # A no stands for this call even if it came too late to change the approval.
        commands = self._turn_down(hold, "denied", is_pending=False) if answer.ending == "denied" else []
        commands += self._review(first=hold)
        twins = [other for other in self.held.values() if other.approval.id == approval.id]
        shown = {approval.id, *(other.approval.id for other in self.held.values() if other.question)}
        behind = [
            other
            for other in self.held.values()
            if other.way and other.approval.id not in shown and _alike(other.approval, approval)
        ]
        if answer.ending == "failed" and self._timeout:  # the client cannot ask, but a command may come
            for other in twins + behind:
                other.way = None
        else:
            # If the answer was yes and they are still here, it could not be recorded.
            ending = "failed" if answer.ending == "allowed" else answer.ending
            commands += [command for twin in twins for command in self._turn_down(twin, ending)]
            commands += self._refuse(behind, "unasked") if answer.ending != "allowed" else []
        return commands + self._ask_next()

    def _review(self, first: Hold | None = None) -> list[Command]:
        """Act on the approvals that are no longer pending. A grant for one call goes to `first`."""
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
        if ruling and (approval := self._approval(ruling)):
            hold.ruling, hold.approval = ruling, approval
            return self._withdraw(hold)
        commands = self._withdraw(hold) + self._dispatch(hold.id, hold.request, ruling, hold.batch)
        return commands + self._end(hold, None)

    def _refuse(self, holds: list[Hold], ending: Ending) -> list[Command]:
        self._record(holds, Answer(ending))
        return [command for hold in holds for command in self._turn_down(hold, ending)]

    def _record(self, holds: list[Hold], answer: Answer) -> None:
        for approval in {hold.approval.id: hold.approval for hold in holds}.values():
            self._gate.answer(approval, answer)

    def _turn_down(self, hold: Hold, ending: Ending, *, is_pending: bool = True) -> list[Command]:
        ruling = not_given(hold.ruling, ending, is_pending=is_pending)
        return self._end(hold, replies.refusal(hold.id, hold.request.method, hold.request.params, ruling))

    def _end(self, hold: Hold, reply: bytes | None) -> list[Command]:
        del self.held[hold.id]
        commands = self._withdraw(hold) + (replies.send(CLIENT, reply, hold.batch) if reply else [])
        return commands + hold.batch.release() if hold.batch else commands

    def _withdraw(self, hold: Hold) -> list[Command]:
        question, hold.question = hold.question, None
        return [Send(CLIENT, elicitation.withdrawal(question))] if question else []

    def _progress(self, hold: Hold) -> list[Command]:
        token, now = elicitation.progress_token(hold.request.params), self._clock()
        if token is None or now < hold.progress_due:
            return []
        hold.progress_sent, hold.progress_due = hold.progress_sent + 1, now + PROGRESS_SECONDS
        return [Send(CLIENT, elicitation.progress(token, hold.progress_sent, hold.approval))]


def _alike(one: Approval, other: Approval) -> bool:
    """Whether allowing either for the session would allow the other."""
    return (one.subject.grants or one.id) == (other.subject.grants or other.id)
