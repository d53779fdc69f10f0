"""Links: two-way streams of MCP frames on an asyncio loop, which stack between a client and its servers.

There are three ideas, all defined here. A `Link` takes frames for the server. A `Listener` takes frames for
the client. An `Opener` makes a link for a listener. A layer is a link to what is above it and a listener to
what is below, so it turns one opener into another. From the client down:

- `multiplexed` shares one link among many stateless requests.
- `merged` presents many servers as one.
- `guarded` drives the relay, which puts each call before the gate.
- `bridge` translates between protocol versions.
- `process`, `confined` and `remote` are the transports: a program, a program in a sandbox, and a URL.

Start reading here, then at `process`, the simplest link.
"""

from collections.abc import Callable
from typing import Protocol

from gatewright.gateway.mcp import Frame
from gatewright.gateway.mcp.messages import Id


class Listener(Protocol):
    """The client's end. It is never called from within the call that opens its link."""

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        """Takes a frame from the server. `about` is the client's request that caused it, if that is known."""

    def ended(self, reason: str) -> None:
        """Says that the link has ended. Called at most once, and not after `Link.close`. No frame follows."""


class Link(Protocol):
    """The server's end. No method blocks or raises: a link that fails says so through `Listener.ended`."""

    def send(self, frame: bytes) -> None:
        """Sends one message or batch, which has no line break."""

    def pause(self, paused: bool) -> None:
        """Stops reading from the server while the client is behind, or starts again."""

    def close(self) -> None:
        """Ends the link. The listener hears nothing more."""


Opener = Callable[[Listener], Link]
