"""What the gateways of one user share: sessions, and what is known of servers' definitions."""

from gateway.state.sqlite import SqliteStore
from gateway.state.store import EVERY_SESSION, SessionRecord, StateError, Store, View

__all__ = ["EVERY_SESSION", "SessionRecord", "SqliteStore", "StateError", "Store", "View"]
