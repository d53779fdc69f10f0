"""The console's secrets, which live in memory and end with its process.

A link ends up in scrollback, in a browser's history and perhaps in its argv. So it holds only a code
that works once, and that the page trades for the token.
"""

import hashlib
import hmac
import secrets
import time
from collections.abc import Callable

LINK_SECONDS = 600
SPARE_SECONDS = 90  # for a page to come back with after a reload
MAX_CODES = 256


class AccessTokens:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._token = secrets.token_urlsafe(32)
        self._codes: dict[bytes, float] = {}  # by hash, so that the time of a look-up says nothing

    def code(self, seconds: float) -> str:
        now, code = self._clock(), secrets.token_urlsafe(24)
        alive = [(key, end) for key, end in self._codes.items() if end > now]
        self._codes = dict([*alive, (_hashed(code), now + seconds)][-MAX_CODES:])
        return code

    def redeem(self, code: str) -> str | None:
        """The token, if `code` is unused and in time."""
        end = self._codes.pop(_hashed(code), None)
        return self._token if end is not None and self._clock() < end else None

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(_hashed(offered), _hashed(self._token))


def _hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
