"""What the gateways of one user share: sessions, and what is known of servers' definitions."""

from gateway.state.store import Store
from gateway.state.view import EVERY_SESSION, SessionRecord, StateError, View

__all__ = ["EVERY_SESSION", "SessionRecord", "StateError", "Store", "View"]
