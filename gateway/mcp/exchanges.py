"""The requests that one side has sent and that the other has yet to answer."""

from collections.abc import Callable

from msgspec import Struct

from gatewright.gateway.gate import CallResult, Outcome, Ruling
from gatewright.gateway.mcp.commands import Command, Send, Side
from gatewright.gateway.mcp.messages import Id
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.table import Table

MAX_OPEN = 65_536
MAX_BYTES = 80 << 20
"""Of the open requests: the largest frame and some others. `serve` holds each about four times over."""
MAX_CANCELLED = 16_384
ID_IN_USE = "its id belongs to an earlier request that has not been answered"


class Batch:
    """Gathers the replies to a batch's members, which travel on one by one, back into one array."""

    def __init__(self, sender: Side) -> None:
        self.size = 0
        self._sender = sender
        self._replies: list[bytes] = []
        self._results: list[CallResult] = []
        self._waiting = 1  # for the relay to get through the members, so an early refusal does not end it

    def add(self, reply: bytes, results: list[CallResult]) -> None:
        self.size += len(reply) + 1
        self._replies.append(reply)
        self._results += results

    def wait(self) -> None:
        self._waiting += 1

    def release(self) -> list[Command]:
        """End one wait. After the last, the array goes out."""
        self._waiting -= 1
        if self._waiting or not self._replies:
            return []
        commands: list[Command] = [Send(self._sender, b"[%s]" % b",".join(self._replies)), *self._results]
        self._replies, self._results = [], []
        return commands


class Exchange(Struct, eq=False):
    """A forwarded request: as much of it as its reply will need."""

    id: Id
    method: str
    params: Object
    size: int
    ruling: Ruling | None
    batch: Batch | None
    answered: bool = False  # its reply has come, and is waiting for a scan
    labels: frozenset[str] = frozenset()  # that a server's request added to the session
    on_reply: Callable[[bytes], list[Command]] | None = None  # takes the reply to a request of the gateway's

    def results(self, outcome: Outcome, reply: bytes | None = None) -> list[CallResult]:
        """What to record of it: nothing, if the policy does not govern its method."""
        if self.ruling is None:
            return []
        return [CallResult(self.ruling, outcome, reply, self.labels)]


class Exchanges:
    """Ids are relayed unchanged, so each may stand for only one request at a time.

    That includes a cancelled request, whose reply may yet come and must not be taken for another's.
    Numbers are compared by value, so 1 is 1.0.
    """

    def __init__(self) -> None:
        self._open: dict[Id, Exchange] = {}
        self._open_bytes = 0
        self._cancelled: Table[Id, Exchange] = Table(MAX_CANCELLED)

    def obstacle(self, id: Id, size: int) -> str | None:
        """Why a new request cannot be taken on, if it cannot."""
        if self.find(id) is not None:
            return ID_IN_USE
        if self._open and (len(self._open) >= MAX_OPEN or self._open_bytes + size > MAX_BYTES):
            most = f"{MAX_OPEN:,}, or {MAX_BYTES >> 20} MiB in all"
            return f"too many requests are waiting for an answer (at most {most})"
        return None

    def begin(self, exchange: Exchange) -> None:
        self._open[exchange.id] = exchange
        self._open_bytes += exchange.size

    def find(self, id: Id) -> Exchange | None:
        return self._open.get(id) or self._cancelled.get(id)

    def is_open(self, id: Id) -> bool:
        return id in self._open

    def end(self, id: Id) -> None:
        if exchange := self._open.pop(id, None):
            self._open_bytes -= exchange.size
        else:
            self._cancelled.pop(id)

    def cancel(self, id: Id) -> Exchange | None:
        if exchange := self._open.get(id):
            self.end(id)
            self._cancelled.put(id, exchange, exchange.size)
        return exchange

    def open(self) -> list[Exchange]:
        return list(self._open.values())
