"""Checks the tokens that `gatewright tokens` made against the state store."""

import time
from contextlib import closing

from gatewright.gateway import storage
from gatewright.gateway.doors.http.access.refusal import BadTokenError, RefusedError
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.tokens import digest_of
from gatewright.gateway.system import diagnostics
from gatewright.policies import Session

REFRESH_SECONDS = 0.25

# The caller may be anyone, so the database's address and its own words go only to stderr.
_UNAVAILABLE = (
    "the gateway's database is unavailable, so tokens cannot be checked. Nothing was run. Try again later."
)


class StoredTokens:
    def __init__(self) -> None:
        self._store = storage.open_store()
        self._refresh_at = 0.0

    def exist(self) -> bool:
        """Whether any token is unexpired. Closes the connection, since requests may use another thread."""
        with closing(self._store) as store:
            return any(not token.has_expired(time.time()) for token in store.tokens.all())

    def caller(self, secret: bytes) -> Session:
        """Returns the token's caller. Raises `BadTokenError`, or `RefusedError` if the database is down."""
        now = time.monotonic()
        if now >= self._refresh_at:
            self._store.refresh()
            self._refresh_at = now + REFRESH_SECONDS
        try:
            token = self._store.tokens.find(digest_of(secret))
        except StateError as error:
            diagnostics.warn("tokens cannot be checked", error=error)
            raise RefusedError(503, _UNAVAILABLE, (b"retry-after", b"5")) from None
        if token is None:
            raise BadTokenError("it is unknown, or was revoked")
        if token.has_expired(time.time()):
            raise BadTokenError("it has expired")
        return Session(token.principal, claims=token.claims)

    def accepts(self, secret: bytes) -> bool:
        try:
            self.caller(secret)
        except (BadTokenError, RefusedError):
            return False
        return True
