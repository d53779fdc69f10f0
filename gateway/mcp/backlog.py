"""The client's messages that wait while a new server is set up."""

from gatewright.gateway.mcp import replies
from gatewright.gateway.mcp.commands import CLIENT, Command
from gatewright.gateway.mcp.exchanges import Batch
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id, Request, Response

MAX_DEFERRED = 4096


class Backlog:
    def __init__(self, max_bytes: int) -> None:
        self.entries: list[tuple[Request | Response, Batch | None]] = []
        self._bytes_left = max_bytes

    def add(self, message: Request | Response, batch: Batch | None) -> list[Command]:
        if len(self.entries) >= MAX_DEFERRED or self._bytes_left < 0:
            return _refuse(message, batch, "too many requests are waiting for the server to restart")
        self.entries.append((message, batch))
        self._bytes_left -= len(message.data)
        if batch:
            batch.wait()
        return []

    def cancel(self, id: Id) -> list[Command] | None:
        """None if no such request is waiting."""
        for index, (message, batch) in enumerate(self.entries):
            if isinstance(message, Request) and message.id == id:
                del self.entries[index]
                return batch.release() if batch else []
        return None

    def refuse_all(self, reason: str) -> list[Command]:
        commands: list[Command] = []
        for message, batch in self.entries:
            commands += _refuse(message, batch, reason)
            if batch:
                commands += batch.release()
        return commands


def _refuse(message: Request | Response, batch: Batch | None, reason: str) -> list[Command]:
    if isinstance(message, Response) or message.id is None:
        return []
    error = replies.error(message.id, INTERNAL_ERROR, f"{reason}. This request did not run")
    return replies.send(CLIENT, error, batch)
