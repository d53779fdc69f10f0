"""Presents many servers as one. Each keeps its own guard, so policies and receipts see the real names.

The `hub` is the client's link, and holds one `member` for each server. `names` prefixes what each server
offers, `routes` finds the server again from such a name, and `listings` joins their lists. Start at `hub`.
"""

from collections.abc import Mapping

from gatewright.gateway.links import Opener
from gatewright.gateway.links.merged.hub import Hub

__all__ = ["merged"]


def merged(openers: Mapping[str, Opener]) -> Opener:
    return lambda listener: Hub(openers, listener)
