"""Gathers the replies to a batch (protocol version 2025-03-26), whose requests go to different servers."""

from msgspec import Struct

from gatewright.gateway.links import Listener
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Id
from gatewright.gateway.mcp.replies import error

MAX_BYTES = 64 << 20

_TOO_LARGE = "the replies to this batch are over the size limit"


class _Batch(Struct):
    open: set[Id]
    replies: list[bytes]
    size: int = 0


class Batches:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._batch_of: dict[Id | None, _Batch] = {}

    def begin(self, ids: list[Id]) -> None:
        batch = _Batch({id for id in ids if id not in self._batch_of}, [])
        self._batch_of.update(dict.fromkeys(batch.open, batch))

    def answer(self, id: Id | None, reply: bytes | None) -> None:
        """Send a reply, or keep it until its batch is whole. A cancelled request has none."""
        if id is None or id not in self._batch_of:
            if reply:
                self._listener.receive(reply, id)
            return
        batch = self._batch_of.pop(id)
        batch.open.remove(id)
        if reply:
            batch.size += len(reply)
            if batch.size > MAX_BYTES:
                reply = error(id, INTERNAL_ERROR, _TOO_LARGE)
            batch.replies.append(reply)
        if batch.replies and not batch.open:
            self._listener.receive(b"[" + b",".join(batch.replies) + b"]", id)
