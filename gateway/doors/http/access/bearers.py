"""From an `Authorization` header to a caller, and what a stranger is told about getting one."""

import argparse
from urllib.parse import quote

from starlette.types import Message, Send

from gatewright.errors import UsageError
from gatewright.gateway.doors.http.access.rates import Rates
from gatewright.gateway.doors.http.access.refusal import BadTokenError, RefusedError
from gatewright.gateway.doors.http.access.stored_tokens import StoredTokens
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.storage.state.tokens import PREFIX
from gatewright.gateway.system import diagnostics
from gatewright.policies import Session

METADATA = "/.well-known/oauth-protected-resource"
FAILURES_A_SECOND = 1
FAILURES_AT_ONCE = 30

_STORED = PREFIX.encode()


class Bearers:
    def __init__(self, options: argparse.Namespace, url: str) -> None:
        self._url, self._issuer, self._audience = url, options.jwt_issuer, options.jwt_audience
        self._failures = Rates(FAILURES_A_SECOND, FAILURES_AT_ONCE)
        self._tokens = StoredTokens()
        self._jwts = None
        if self._issuer:
            from gatewright.gateway.doors.http.access.issuer_keys import IssuerKeys  # slow to import
            from gatewright.gateway.doors.http.access.jwts import Jwts

            self._jwts = Jwts(self._issuer, IssuerKeys(self._issuer, options.jwt_keys))
        try:
            if not self._tokens.exist() and not self._issuer:
                hint = "Make one with `gatewright tokens create NAME`: it works at once."
                diagnostics.warn(f"there is no token yet, so every client gets 401. {hint}")
        except StateError as error:
            if configured_url() is None:
                raise UsageError(str(error)) from None
            diagnostics.warn("tokens cannot be checked until the database can be used", cause=error)

    async def admit(self, authorization: bytes, path: str, address: str, send: Send) -> tuple[Session, Send]:
        """The caller, and the `send` to answer it with."""
        scheme, _, token = authorization.partition(b" ")
        if scheme.lower() != b"bearer" or not (token := token.strip()):
            raise self._challenge(path, "send a token, as `Authorization: Bearer TOKEN`.")
        try:
            if self._jwts and not token.startswith(_STORED):
                return await self._jwts.caller(token, self._audiences(path)), send
            return self._tokens.caller(token), self._until_revoked(token, send)
        except BadTokenError as error:
            # A good token is never held up: behind a proxy, everyone has the same address.
            if wait := self._failures.wait(address):
                raise RefusedError(429, "too many bad tokens.", (b"retry-after", b"%d" % wait)) from None
            message = f"the token is not accepted: {error}."
            raise self._challenge(path, message, 'error="invalid_token", ') from None

    def metadata(self, path: str) -> dict[str, object]:
        """RFC 9728, for the resource at `path`."""
        servers = {"authorization_servers": [self._issuer]} if self._issuer else {}
        return {"resource": self._url + quote(path), **servers, "bearer_methods_supported": ["header"]}

    def _audiences(self, path: str) -> tuple[str, ...]:
        """A token for the whole gateway is good everywhere, and one for one server only there."""
        if self._audience:
            return (self._audience,)
        merged = "/mcp" if path.startswith("/mcp/") else ""
        return self._url, f"{self._url}/", self._url + merged, self._url + quote(path)

    def _challenge(self, path: str, message: str, error: str = "") -> RefusedError:
        # Without an issuer, pointing at the metadata would only start a login that cannot finish.
        where = f'resource_metadata="{self._url}{METADATA}{quote(path)}"'
        challenge = f"Bearer {error}" + (where if self._issuer else 'realm="gatewright"')
        return RefusedError(401, message, (b"www-authenticate", challenge.encode()))

    def _until_revoked(self, token: bytes, send: Send) -> Send:
        """A stream may stay open for days. It ends at the first event after its token has."""
        has_ended = False

        async def checked(message: Message) -> None:
            nonlocal has_ended
            if has_ended:
                return
            if message.get("more_body") and not self._tokens.accepts(token):
                has_ended, message = True, {"type": "http.response.body"}
            await send(message)

        return checked
