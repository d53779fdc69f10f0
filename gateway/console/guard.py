"""Stands before every route: only the person who started the console gets past it.

There is no cookie. A browser sends a host's cookies to all of its ports, so a development server that
the agent runs would be given ours. The token travels in a header that only our own script adds, which
also leaves a forged request with nothing to ride on.
"""

from collections.abc import Collection
from importlib.resources import files

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatewright.gateway.console.access_tokens import AccessTokens

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types pages"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_ADVICE = (
    "Open the link that `gatewright console` printed, in a current browser. From a script, POST to /sign-in "
    "with `Origin` and `Authorization: Bearer CODE`, where CODE follows the link's #. "
    "Send the answer as the bearer token of each request."
)
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml", "html": "text/html"}


class Guard:
    def __init__(self, app: ASGIApp, passes: AccessTokens, hosts: Collection[str]) -> None:
        """`hosts` are the values of the Host header that name this console."""
        self._app, self._passes, self._hosts = app, passes, hosts
        # All that is given without the token. They are the same for everyone, and hold no data.
        self._static = {
            f"/static/{file.name}": (file.read_bytes(), _TYPES[suffix])
            for file in (files("gatewright.gateway.console") / "static").iterdir()
            if (suffix := file.name.rpartition(".")[2]) in _TYPES
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        own = self._own_answer(scope["method"], scope["path"], Headers(scope=scope))
        await (own or self._app)(scope, receive, with_headers)

    def _own_answer(self, method: str, path: str, headers: Headers) -> Response | None:
        host, origin = ",".join(headers.getlist("host")).lower(), headers.get("origin")
        if host not in self._hosts:  # such as a stranger's name that now resolves to loopback
            return PlainTextResponse("This is not the console's address.", 421)
        if (origin is not None or method != "GET") and origin != f"http://{host}":
            return PlainTextResponse("The console answers only its own pages.", 403)
        if method == "GET" and headers.get("sec-fetch-dest") == "document":
            return self._file("/static/shell.html")  # its script signs in, and asks for the page again
        if headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return PlainTextResponse("The console answers only its own pages.", 403)
        if method == "GET" and path in self._static:
            return self._file(path)
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme == "Bearer":
            if (method, path) == ("POST", "/sign-in"):
                if token := self._passes.redeem(secret):
                    return PlainTextResponse(token)
            elif self._passes.is_token(secret):
                return None
        return PlainTextResponse(_ADVICE, 401, {"www-authenticate": "Bearer"})

    def _file(self, path: str) -> Response:
        content, kind = self._static[path]
        return Response(content, media_type=kind)
