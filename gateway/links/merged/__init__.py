"""Many servers as one. Each keeps its own guard, so that policies and receipts see the real names."""

from collections.abc import Mapping

from gatewright.gateway.links import Opener
from gatewright.gateway.links.merged.hub import Hub

__all__ = ["merged"]


def merged(openers: Mapping[str, Opener]) -> Opener:
    return lambda listener: Hub(openers, listener)
