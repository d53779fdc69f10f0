"""Authenticates a request by its bearer token, which is a stored token or a JWT."""

import argparse
from urllib.parse import quote

from starlette.types import Message, Send

from gatewright.errors import UsageError
from gatewright.gateway.doors.http.access.rate_limit import RateLimiter
from gatewright.gateway.doors.http.access.refusal import BadTokenError, RefusedError
from gatewright.gateway.doors.http.access.stored_tokens import StoredTokens
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.storage.state.tokens import PREFIX
from gatewright.gateway.system import diagnostics
from gatewright.policies import Session

METADATA = "/.well-known/oauth-protected-resource"
FAILURES_PER_SECOND = 1
FAILURE_BURST = 30

_STORED_TOKEN_PREFIX = PREFIX.encode()


class BearerAuth:
    """Turns an `Authorization` header into a caller, or into a 401 that says how to get a token."""

    def __init__(self, options: argparse.Namespace, url: str) -> None:
        self._url = url
        self._issuer = options.jwt_issuer
        self._audience = options.jwt_audience
        self._failures = RateLimiter(FAILURES_PER_SECOND, FAILURE_BURST)
        self._tokens = StoredTokens()
        self._jwts = None
        if self._issuer:
            from gatewright.gateway.doors.http.access.issuer_keys import IssuerKeys  # slow to import
            from gatewright.gateway.doors.http.access.jwts import JwtVerifier

            self._jwts = JwtVerifier(self._issuer, IssuerKeys(self._issuer, options.jwt_keys))
        try:
            if not self._tokens.exist() and not self._issuer:
                hint = "Make one with `gatewright tokens create NAME`: it works at once."
                diagnostics.warn(f"there is no token yet, so every client gets 401. {hint}")
        except StateError as error:
            if configured_url() is None:
                raise UsageError(str(error)) from None
            diagnostics.warn("tokens cannot be checked until the database can be used", cause=error)

    async def admit(self, authorization: bytes, path: str, address: str, send: Send) -> tuple[Session, Send]:
        """Returns the caller, and the `send` to answer it with. Raises `RefusedError`."""
        scheme, _, token = authorization.partition(b" ")
        token = token.strip()
        if scheme.lower() != b"bearer" or not token:
            raise self._challenge(path, "send a token, as `Authorization: Bearer TOKEN`.")
        try:
            if self._jwts and not token.startswith(_STORED_TOKEN_PREFIX):
                return await self._jwts.caller(token, self._audiences(path)), send
            return self._tokens.caller(token), self._until_revoked(token, send)
        except BadTokenError as error:
            # A good token is never held up: behind a proxy, everyone has the same address.
            wait = self._failures.wait(address)
            if wait:
                raise RefusedError(429, "too many bad tokens.", (b"retry-after", b"%d" % wait)) from None
            message = f"the token is not accepted: {error}."
            raise self._challenge(path, message, 'error="invalid_token", ') from None

    def metadata(self, path: str) -> dict[str, object]:
        """The OAuth protected resource metadata (RFC 9728) for `path`."""
        metadata: dict[str, object] = {"resource": self._url + quote(path)}
        if self._issuer:
            metadata["authorization_servers"] = [self._issuer]
        metadata["bearer_methods_supported"] = ["header"]
        return metadata

    def _audiences(self, path: str) -> tuple[str, ...]:
        """The JWT audiences accepted at `path`: the whole gateway, or the one server that `path` names."""
        if self._audience:
            return (self._audience,)
        merged = "/mcp" if path.startswith("/mcp/") else ""
        return self._url, f"{self._url}/", self._url + merged, self._url + quote(path)

    def _challenge(self, path: str, message: str, error: str = "") -> RefusedError:
        # Without an issuer, pointing at the metadata would only start a login that cannot finish.
        challenge = f'Bearer {error}realm="gatewright"'
        if self._issuer:
            challenge = f'Bearer {error}resource_metadata="{self._url}{METADATA}{quote(path)}"'
        return RefusedError(401, message, (b"www-authenticate", challenge.encode()))

    def _until_revoked(self, token: bytes, send: Send) -> Send:
        """Wraps `send` so that a long-lived stream ends at the first event after its token is revoked."""
        has_ended = False

        async def checked(message: Message) -> None:
            nonlocal has_ended
            if has_ended:
                return
            if message.get("more_body") and not self._tokens.accepts(token):
                has_ended = True
                message = {"type": "http.response.body"}
            await send(message)

        return checked
