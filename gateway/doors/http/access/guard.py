"""The access middleware. It checks Host, Origin, the bearer token and the rate, in that order."""

import argparse
import hashlib

from starlette.types import ASGIApp, Receive, Scope, Send

from gatewright.errors import UsageError
from gatewright.gateway.doors.http.access.bearer_auth import METADATA, BearerAuth
from gatewright.gateway.doors.http.access.options import tls_options
from gatewright.gateway.doors.http.access.rate_limit import RateLimiter
from gatewright.gateway.doors.http.access.refusal import Header, RefusedError, respond
from gatewright.gateway.doors.http.access.site import Site, preflight_headers, with_cors_headers
from gatewright.gateway.mcp.table import Table
from gatewright.gateway.system import diagnostics, identity
from gatewright.gateway.team.messages import PATH as TEAM_PATH
from gatewright.gateway.team.server import roles
from gatewright.policies import Session

CALLER = "gatewright.caller"  # the key of the caller's `Session` in the scope
PROBES = ("/healthz", "/readyz")
METRICS = "/metrics"
PAGE = "/approve"
PAGE_FILES = (PAGE, f"{PAGE}/page.css", f"{PAGE}/page.js")  # the same for everyone, so they need no token
PAGE_API = f"{PAGE}/v1/"
MAX_SCRAPERS = 16

_CHECKED_HEADERS = (b"host", b"origin", b"authorization")


class Access:
    """Wraps an ASGI app in the access checks.

    `host` and `port` are where the server listens. Raises `UsageError` for flags that cannot work.
    """

    def __init__(self, options: argparse.Namespace, host: str, port: int) -> None:
        self._site = Site(options, host, port)
        _check_flags(options, host, is_local=self._site.is_local)
        self.page = self._site.url + PAGE
        self.uvicorn_options = tls_options(options)
        self._rates = RateLimiter(options.rate, options.rate)
        self._scrapers: Table[bytes, Session] = Table(MAX_SCRAPERS)
        self._user = Session(identity.principal())
        self._bearers = None if options.no_auth else BearerAuth(options, self._site.url)
        if not self._site.is_local and not self._site.url.startswith("https:"):
            diagnostics.warn("tokens will cross the network in the clear. Use --tls-cert, or a TLS proxy.")

    def wrap(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            await self._serve(app, scope, receive, send)

        return guarded

    async def _serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        path = scope["path"]
        try:
            checked, scope["headers"] = _split_headers(scope["headers"])
            if path not in PROBES:
                self._site.check_host(checked.get(b"host", b""), any_address=path == METRICS)
            origin = checked.get(b"origin")
            if origin is not None:
                self._site.check_origin(origin)
                send = with_cors_headers(send, origin)
                if scope["method"] == "OPTIONS":
                    return await respond(send, 204, None, preflight_headers(scope["headers"]))
            if self._bearers and f"{path}/".startswith(f"{METADATA}/") and scope["method"] == "GET":
                return await respond(send, 200, self._bearers.metadata(path[len(METADATA) :].rstrip("/")))
            if path not in PROBES and path not in PAGE_FILES:
                authorization = checked.get(b"authorization", b"")
                if path == METRICS:
                    scope[CALLER], send = await self._admit_scraper(scope, authorization, send)
                else:
                    scope[CALLER], send = await self._admit(scope, authorization, send)
        except RefusedError as refusal:
            return await refusal.answer(send)
        return await app(scope, receive, send)

    async def _admit(self, scope: Scope, authorization: bytes, send: Send) -> tuple[Session, Send]:
        """Authenticates the request, and counts it against its caller's rate."""
        caller = self._user
        if self._bearers:
            address = (scope.get("client") or ("",))[0]
            caller, send = await self._bearers.admit(authorization, scope["path"], address, send)
        _check_role(caller, scope["path"])
        wait = self._rates.wait(caller.principal)
        if wait:
            raise RefusedError(
                429, "too many requests. `--rate` sets the limit.", (b"retry-after", b"%d" % wait)
            )
        return caller, send

    async def _admit_scraper(self, scope: Scope, authorization: bytes, send: Send) -> tuple[Session, Send]:
        """Admits a request for `/metrics`.

        Metrics matter most while the database is down, so a token that last passed goes on passing then.
        """
        key = hashlib.sha256(authorization).digest()
        try:
            caller, send = await self._admit(scope, authorization, send)
        except RefusedError as refusal:
            known = self._scrapers.get(key)
            if refusal.status == 503 and known:
                return known, send
            self._scrapers.pop(key)
            raise
        self._scrapers.put(key, caller, 1)
        return caller, send


def _check_role(caller: Session, path: str) -> None:
    """A laptop's token opens the team's routes and no others, and no other token opens those.

    The same holds for an approver's, so that a token which an agent holds approves nothing.
    """
    if (roles.APPROVER in caller.claims) != path.startswith(PAGE_API):
        raise RefusedError(
            403, "only a token made with `--approver` answers approvals, and it does nothing else."
        )
    is_team_route = path.startswith(TEAM_PATH)
    if roles.is_for_team(caller.claims) and not is_team_route:
        raise RefusedError(403, "a laptop's token is only for reporting to its team.")
    if is_team_route and not roles.is_for_team(caller.claims):
        raise RefusedError(403, "this needs a laptop's token. `gatewright team join` gets one.")


def _split_headers(headers: list[Header]) -> tuple[dict[bytes, bytes], list[Header]]:
    """Returns the headers to check, and those for the route, which never gets the token."""
    checked: dict[bytes, bytes] = {}
    for name, value in headers:
        if name in _CHECKED_HEADERS:
            if name in checked:
                raise RefusedError(400, f"the request has two `{name.decode()}` headers.")
            checked[name] = value
    return checked, [header for header in headers if header[0] != b"authorization"]


def _check_flags(options: argparse.Namespace, host: str, *, is_local: bool) -> None:
    if options.no_auth and not is_local:
        raise UsageError(
            f"--no-auth is for a loopback address only, and {host} is not one. "
            "Leave it out, and make a token with `gatewright tokens create NAME`."
        )
    if options.no_auth and options.jwt_issuer:
        raise UsageError("--no-auth checks no token, so it cannot go with --jwt-issuer")
    if (options.jwt_audience or options.jwt_keys) and not options.jwt_issuer:
        raise UsageError("--jwt-audience and --jwt-keys need --jwt-issuer")
    if options.jwt_issuer and not (is_local or options.public_url):
        raise UsageError("--jwt-issuer needs --public-url, so that clients know what to ask a token for")
