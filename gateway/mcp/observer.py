"""The interface through which tracing and time limits watch a relay."""

from typing import Protocol

from gatewright.gateway.gate import Ruling
from gatewright.gateway.mcp.commands import Side
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.messages import Request


class RelayObserver(Protocol):
    """An observer that names this as its base needs only the methods that it has a use for."""

    def deciding(self, request: Request) -> None:
        """The gate is about to be consulted."""
        return

    def decided(self, request: Request, ruling: Ruling | None) -> None:
        """`ruling` is None if the policy does not govern the method."""
        return

    def forwarding(self, sender: Side, request: Request) -> Request:
        """A request or notification is about to be passed on. Returns it, perhaps with more metadata."""
        return request

    def answered(self, exchange: Exchange, reply: bytes) -> None:
        """The client is about to get this reply to a request that was forwarded."""
        return

    def cancelled(self, exchange: Exchange) -> None:
        """A request of the client's was cancelled."""
        return
