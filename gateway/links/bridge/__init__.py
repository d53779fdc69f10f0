"""Lets a stateless client use a server that needs the `initialize` handshake. Other pairs pass through.

`probe` detects each side's protocol version, and `translator` converts the messages if they differ.
"""

from gatewright.gateway.links import Opener
from gatewright.gateway.links.bridge.probe import Bridge, ProbeCache

__all__ = ["bridged"]


def bridged(opener: Opener) -> Opener:
    """Wraps `opener` in a bridge. Its links share what they learn of the server's protocol version."""
    cache = ProbeCache()
    return lambda listener: Bridge(opener, listener, cache)
