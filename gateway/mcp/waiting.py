"""Keeps a server's messages in order while some of them are being scanned."""

from msgspec import Struct

from gatewright.gateway.mcp.exchanges import Batch
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.server_message import ServerMessage

MAX_WAITING = 128
MAX_WAITING_BYTES = 96 << 20


class Waiter(Struct, eq=False):
    inspected: ServerMessage
    batch: Batch | None
    scanned: bool


class Waiting:
    """The queue of messages that are being scanned, or that must not overtake one that is.

    Replies pass one another, so that a slow scan delays only its own call. Otherwise order is kept:

    - nothing passes a notification, so progress arrives before its reply;
    - a request or notification passes no request, which it may cancel, and no handshake, listing or new task,
      which it may update.
    """

    def __init__(self) -> None:
        self.waiters: list[Waiter] = []

    @property
    def is_full(self) -> bool:
        size = sum(len(waiter.inspected.message.data) for waiter in self.waiters)
        return len(self.waiters) >= MAX_WAITING or size >= MAX_WAITING_BYTES

    def release(self) -> list[Waiter]:
        """Removes and returns the messages that may be sent now, in order."""
        released = []
        staying = []
        notification_ahead = False
        context_ahead = False
        for waiter in self.waiters:
            inspected = waiter.inspected
            message = waiter.inspected.message
            is_blocked = notification_ahead or (context_ahead and isinstance(message, Request))
            if waiter.scanned and not is_blocked:
                released.append(waiter)
                continue
            staying.append(waiter)
            if isinstance(message, Request):
                notification_ahead = notification_ahead or message.id is None
                context_ahead = True
            elif inspected.defining or "task" in message.result or "taskId" in message.result:
                context_ahead = True
        self.waiters = staying
        return released
