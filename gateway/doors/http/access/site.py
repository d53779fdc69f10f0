"""The names that we answer to, and the web pages that may call.

A page can point its own name at our address (DNS rebinding), but its requests still carry that name.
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
_EXPOSED = b"Mcp-Session-Id, MCP-Protocol-Version, WWW-Authenticate, Retry-After"


class Site:
    def __init__(self, options: argparse.Namespace, host: str, port: int) -> None:
        scheme = "https" if options.tls_cert else "http"
        name = f"[{host.strip('[]')}]" if ":" in host else host.lower()
        self.is_local = is_loopback(host)
        self.url = f"{scheme}://{name}:{port}"
        self._names = {name, *_LOOPBACK_NAMES, *map(_name, options.allow_host)}
        if options.public_url:
            self.url = _origin("--public-url", options.public_url, web_only=True)
            self._names.add(_name(self.url.partition("://")[2]))
        if not self.is_local:
            self._names.add(socket.gethostname().lower())
        own = (self.url, *(f"{scheme}://{name}:{port}" for name in _LOOPBACK_NAMES if self.is_local))
        allowed = (_origin("--allow-origin", origin) for origin in options.allow_origin)
        self._origins = {origin.encode() for origin in (*own, *allowed)}
        self._answers_to = functools.lru_cache(maxsize=256)(self._is_ours)

    def check_host(self, host: bytes, *, any_address: bool = False) -> None:
        if not self._answers_to(host, any_address):
            raise RefusedError(403, "this server does not answer to that Host. `--allow-host` adds a name.")

    def check_origin(self, origin: bytes) -> None:
        if origin.lower() not in self._origins:
            raise RefusedError(403, "pages from that Origin may not call. `--allow-origin` adds one.")

    def _is_ours(self, host: bytes, any_address: bool) -> bool:
        if not (parts := _HOST.fullmatch(host.decode("latin-1").lower())):
            return False
        name = parts["name"].removesuffix(".")
        # An address cannot be rebound, and behind a load balancer we do not know all of ours.
        return name in self._names or ((any_address or not self.is_local) and _address(name) is not None)


def sharing(send: Send, origin: bytes) -> Send:
    """Lets a page from `origin` read the response."""
    added = [
        (b"access-control-allow-origin", origin),
        (b"access-control-expose-headers", _EXPOSED),
        (b"vary", b"Origin"),
    ]

    async def shared(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), *added]}
        await send(message)

    return shared


def preflight(headers: list[Header]) -> list[Header]:
    """Whatever headers are asked for: a tool's definition may name `Mcp-Param-` headers of its own."""
    asked = b", ".join(value for name, value in headers if name == b"access-control-request-headers")
    return [
        (b"access-control-allow-methods", b"GET, POST, DELETE"),
        (b"access-control-allow-headers", asked),
        (b"access-control-max-age", b"600"),
    ]


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _name(text: str) -> str:
    if not (parts := _HOST.fullmatch(text.lower())):
        raise UsageError(f"--allow-host needs one name, such as mcp.example.com, not {text!r}")
    return parts["name"].removesuffix(".")


def _origin(flag: str, text: str, *, web_only: bool = False) -> str:
    """As a browser writes it. `null` is no origin: any page can make a sandboxed frame that has it."""
    parts = _ORIGIN.fullmatch(text.lower())
    if not parts or (web_only and parts["scheme"] not in _USUAL_PORTS):
        raise UsageError(f"{flag} needs a scheme and a host only, such as https://example.com, not {text!r}")
    port = "" if parts["port"] in (None, _USUAL_PORTS.get(parts["scheme"])) else f":{parts['port']}"
    return f"{parts['scheme']}://{parts['name']}{port}"
