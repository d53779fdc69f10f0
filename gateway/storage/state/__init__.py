"""The state that gateway processes share: sessions, approvals, limits, pins and tokens.

Start at `store.Store`. Its `view` gives a decision what it needs to know of a session, and its other parts
have a file each. All write the same SQL to a `database.Database`, which is `sqlite` or `postgres`.
"""

from gatewright.gateway.storage.state.store import Store
from gatewright.gateway.storage.state.view import EVERY_SESSION, TEAM_HALT, SessionRecord, StateError, View

__all__ = ["EVERY_SESSION", "TEAM_HALT", "SessionRecord", "StateError", "Store", "View"]
