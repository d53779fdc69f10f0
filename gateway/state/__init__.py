"""What the gateways of one user share: sessions, and what is known of servers' definitions."""

from gateway.state.sqlite import SqliteStore
from gateway.state.store import SessionRecord, StateError, Store, View

__all__ = ["SessionRecord", "SqliteStore", "StateError", "Store", "View"]
