"""What the gateways of one user share: sessions, and what is known of servers' definitions."""

from gatewright.gateway.storage.state.store import Store
from gatewright.gateway.storage.state.view import EVERY_SESSION, SessionRecord, StateError, View

__all__ = ["EVERY_SESSION", "SessionRecord", "StateError", "Store", "View"]
