"""Lets a stateless client use a server that only knows the handshake. Any other pair is left alone."""

from gatewright.gateway.links import Opener
from gatewright.gateway.links.bridge.probe import Bridge, Memory

__all__ = ["bridged"]


def bridged(opener: Opener) -> Opener:
    memory = Memory()
    return lambda listener: Bridge(opener, listener, memory)
