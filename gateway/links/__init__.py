"""Two-way streams of MCP frames on an asyncio loop. They stack: each link may be built on others."""

from collections.abc import Callable
from typing import Protocol

from gatewright.gateway.mcp import Frame
from gatewright.gateway.mcp.messages import Id


class Listener(Protocol):
    """The client's end. It is never called from within the call that opens its link."""

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        """`about` is the client's open request that this frame came in answer to, where a link knows."""

    def ended(self, reason: str) -> None:
        """Called at most once, and not after `Link.close`. No frame follows."""


class Link(Protocol):
    """The server's end. No method blocks or raises: a link that fails says so through `Listener.ended`."""

    def send(self, frame: bytes) -> None:
        """One message or batch, without a line break."""

    def pause(self, paused: bool) -> None:
        """Stop reading the server while the client is behind."""

    def close(self) -> None: ...


Opener = Callable[[Listener], Link]
