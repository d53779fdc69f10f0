"""Checks the Host and Origin headers, against DNS rebinding and cross-site requests, and adds CORS.

A page can point its own name at our address, but its requests still carry that name.
"""

import argparse
import functools
import ipaddress
import re
import socket

from starlette.types import Message, Send

from gatewright.errors import UsageError
from gatewright.gateway.doors.http.access.refusal import Header, RefusedError
from gatewright.gateway.system.listening import is_loopback

_AUTHORITY = r"(?P<name>[a-z0-9_.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::(?P<port>[0-9]{1,5}))?"
_HOST = re.compile(_AUTHORITY)
_ORIGIN = re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://{_AUTHORITY}/?")
_USUAL_PORTS = {"http": "80", "https": "443"}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_EXPOSED_HEADERS = b"Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After"


class Site:
    """The server's public URL, the host names that it answers to, and the origins that may call it."""

    def __init__(self, options: argparse.Namespace, host: str, port: int) -> None:
        scheme = "https" if options.tls_cert else "http"
        name = f"[{host.strip('[]')}]" if ":" in host else host.lower()
        self.is_local = is_loopback(host)
        self.url = f"{scheme}://{name}:{port}"
        self._names = {name, *_LOOPBACK_NAMES, *map(_parse_host_name, options.allow_host)}
        if options.public_url:
            self.url = _parse_origin("--public-url", options.public_url, web_only=True)
            self._names.add(_parse_host_name(self.url.partition("://")[2]))
        if not self.is_local:
            self._names.add(socket.gethostname().lower())
        own = (self.url, *(f"{scheme}://{name}:{port}" for name in _LOOPBACK_NAMES if self.is_local))
        allowed = (_parse_origin("--allow-origin", origin) for origin in options.allow_origin)
        self._origins = {origin.encode() for origin in (*own, *allowed)}
        self._is_allowed_host = functools.lru_cache(maxsize=256)(self._matches_host)

    def check_host(self, host: bytes, *, any_address: bool = False) -> None:
        if not self._is_allowed_host(host, any_address):
            raise RefusedError(403, "this server does not answer to that Host. `--allow-host` adds a name.")

    def check_origin(self, origin: bytes) -> None:
        if origin.lower() not in self._origins:
            raise RefusedError(403, "pages from that Origin may not call. `--allow-origin` adds one.")

    def _matches_host(self, host: bytes, any_address: bool) -> bool:
        parts = _HOST.fullmatch(host.decode("latin-1").lower())
        if not parts:
            return False
        name = parts["name"].removesuffix(".")
        if name in self._names:
            return True
        # An address cannot be rebound, and behind a load balancer we do not know all of ours.
        return (any_address or not self.is_local) and _parse_address(name) is not None


def with_cors_headers(send: Send, origin: bytes) -> Send:
    """Wraps `send` to add the CORS headers that let a page from `origin` read the response."""
    added = [
        (b"access-control-allow-origin", origin),
        (b"access-control-expose-headers", _EXPOSED_HEADERS),
        (b"vary", b"Origin"),
    ]

    async def shared(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), *added]}
        await send(message)

    return shared


def preflight_headers(headers: list[Header]) -> list[Header]:
    """Answers a CORS preflight. Any header is allowed, since a tool may define `Mcp-Param-` headers."""
    asked = b", ".join(value for name, value in headers if name == b"access-control-request-headers")
    return [
        (b"access-control-allow-methods", b"GET, POST, DELETE"),
        (b"access-control-allow-headers", asked),
        (b"access-control-max-age", b"600"),
    ]


def _parse_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _parse_host_name(text: str) -> str:
    parts = _HOST.fullmatch(text.lower())
    if not parts:
        raise UsageError(f"--allow-host needs one name, such as mcp.example.com, not {text!r}")
    return parts["name"].removesuffix(".")


def _parse_origin(flag: str, text: str, *, web_only: bool = False) -> str:
    """Normalises an origin to the form that browsers send.

    `null` is refused: any page can make a sandboxed frame that has it.
    """
    parts = _ORIGIN.fullmatch(text.lower())
    if not parts or (web_only and parts["scheme"] not in _USUAL_PORTS):
        raise UsageError(f"{flag} needs a scheme and a host only, such as https://example.com, not {text!r}")
    origin = f"{parts['scheme']}://{parts['name']}"
    if parts["port"] in (None, _USUAL_PORTS.get(parts["scheme"])):
        return origin
    return f"{origin}:{parts['port']}"
