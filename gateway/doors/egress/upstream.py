"""Sends requests to servers, verifying TLS.

It connects only to the addresses that the SSRF guard passed, and never resolves a name again, so DNS
rebinding cannot redirect it. A company's proxy is given the name, and does the connecting itself.
"""

import asyncio
import os
import socket
import ssl
from collections.abc import Sequence
from contextvars import ContextVar
from ipaddress import ip_address
from typing import Any

import httpcore2

from gatewright.gateway.doors.egress.calls import authority_of
from gatewright.gateway.doors.egress.codings import readable_only
from gatewright.gateway.doors.egress.company import CompanyProxies, trusting_context
from gatewright.gateway.doors.egress.hosts import Address, Target
from gatewright.gateway.doors.egress.messages import UPGRADE, Request, end_to_end, header, without

TIMEOUTS = {"connect": 10.0, "read": 900.0, "write": 120.0, "pool": 120.0}
FAULTS = (
    OSError,
    httpcore2.NetworkError,
    httpcore2.TimeoutException,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
)

_pinned: ContextVar[Sequence[Address]] = ContextVar("pinned")


async def resolve(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


class _PinnedBackend(httpcore2.AnyIOBackend):
    async def connect_tcp(self, host: str, port: int, *args: Any, **options: Any) -> Any:
        *others, last = _pinned.get()
        for address in others:
            try:
                return await super().connect_tcp(str(address), port, *args, **options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await super().connect_tcp(str(last), port, *args, **options)


class Upstream:
    def __init__(self) -> None:
        """Raises `UsageError`."""
        self._proxies = CompanyProxies(os.environ)
        self._pools: dict[tuple[str, httpcore2.Proxy | None], httpcore2.AsyncConnectionPool] = {}

    def is_proxied(self, scheme: str, target: Target) -> bool:
        return self._proxies.of(scheme, target) is not None

    async def send(
        self, request: Request, target: Target, addresses: Sequence[Address]
    ) -> httpcore2.Response:
        """Sends a request to one of `addresses`. Raises one of `FAULTS`. The caller closes the response."""
        headers = [
            (b"Host", authority_of(request.scheme, target).encode()),
            *without(end_to_end(request.headers), (b"host", b"content-length", b"accept-encoding")),
        ]
        accepted = header(request.headers, b"accept-encoding")
        if accepted:
            headers.append((b"Accept-Encoding", readable_only(accepted)))
        if request.body or any(header(request.headers, n) for n in (b"content-length", b"transfer-encoding")):
            headers.append((b"Content-Length", b"%d" % len(request.body)))
        if request.opens_websocket:
            headers = [*without(headers, [b"sec-websocket-extensions"]), *UPGRADE]
        url = httpcore2.URL(
            scheme=request.scheme, host=target.host.strip("[]"), port=target.port, target=request.path
        )
        way = (request.scheme, self._proxies.of(request.scheme, target))
        if way not in self._pools:
            self._pools[way] = _pool(*way)
        outgoing = httpcore2.Request(
            request.method, url, headers=headers, content=request.body, extensions={"timeout": TIMEOUTS}
        )
        _pinned.set(addresses)
        return await self._pools[way].handle_async_request(outgoing)


def _pool(scheme: str, proxy: httpcore2.Proxy | None) -> httpcore2.AsyncConnectionPool:
    return httpcore2.AsyncConnectionPool(
        trusting_context() if scheme == "https" else None,
        proxy=proxy,
        max_connections=512,
        max_keepalive_connections=32,
        keepalive_expiry=4,
        network_backend=httpcore2.AnyIOBackend() if proxy else _PinnedBackend(),
    )


def failure(error: BaseException) -> str:
    """Describes a failed exchange. The error's own message may quote a header with a real secret in it."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate was not accepted ({cause.verify_message})"
        if isinstance(cause, socket.gaierror):
            return "its name could not be resolved"
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpcore2.ProxyError):
        return f"the upstream proxy answered {str(error)[:3]}"
    if isinstance(error, httpcore2.TimeoutException):
        return "it did not answer in time"
    if isinstance(error, httpcore2.ProtocolError):
        return "the exchange was not valid HTTP"
    return "the connection failed"
