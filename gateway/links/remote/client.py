"""The HTTP client for one server: its token, same-origin redirects, and errors that never show the URL."""

import asyncio
import functools
import logging
import os
import socket
import ssl
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import httpx2

from gatewright.gateway.links.remote.address import Address
from gatewright.gateway.links.remote.credentials import Credentials
from gatewright.gateway.links.remote.errors import QUOTED_BYTES, Fault, Refused

CONNECT_SECONDS = 5.0
PROMPT_SECONDS = 30.0
ERROR_BODY_SECONDS = 2.0
IDLE_SECONDS = 4.0
"""Node and uvicorn close an idle connection after five seconds, which loses a request sent just then."""
MAX_ATTEMPTS = 8

# A host that vanishes closes nothing, and a call has no time limit of its own.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}.items()
    if hasattr(socket, name)
]

logging.getLogger("httpx2").setLevel(logging.WARNING)  # below that, it logs each URL in full


class Client:
    def __init__(self, address: Address, credentials: Credentials, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.reading = asyncio.Event()
        self.reading.set()
        self._address = address
        self._credentials = credentials

    @functools.cached_property
    def _http(self) -> httpx2.AsyncClient:
        limits = httpx2.Limits(
            max_connections=None, max_keepalive_connections=32, keepalive_expiry=IDLE_SECONDS
        )
        transport = httpx2.AsyncHTTPTransport(
            verify=_tls_context(), limits=limits, proxy=_proxy(self._address), socket_options=_KEEPALIVE
        )
        default_headers = {"user-agent": "gatewright", "accept-encoding": "gzip"}
        return httpx2.AsyncClient(
            transport=transport, headers=default_headers | self._address.headers, trust_env=False
        )

    @asynccontextmanager
    async def request(
        self,
        method: str,
        headers: Mapping[str, str | bytes],
        body: bytes | None = None,
        *,
        url: httpx2.URL | None = None,
        prompt: bool = False,
        may_log_in: bool = False,
    ) -> AsyncIterator[httpx2.Response]:
        """Yields a successful response, whose body is still to be read. Anything else raises `Fault`.

        With `prompt`, the server has `PROMPT_SECONDS` to answer. With `may_log_in`, a 401 may open a browser.
        """
        timeout = httpx2.Timeout(PROMPT_SECONDS if prompt else None, connect=CONNECT_SECONDS)
        url = url or httpx2.URL(self._address.url)
        try:
            token = await self._credentials.token()
            challenges = 0
            for _ in range(MAX_ATTEMPTS):
                sent = httpx2.Headers([(name.encode(), _as_bytes(value)) for name, value in headers.items()])
                if token:
                    sent["authorization"] = f"Bearer {token}"
                async with self._http.stream(
                    method, url, headers=sent, content=body, timeout=timeout
                ) as reply:
                    if reply.is_success:
                        yield reply
                        return
                    refusal = Refused(reply.status_code, await _error_body(reply))
                if _is_safe_redirect(reply):
                    url = same_origin(url, reply.headers["location"], "redirects to")
                elif challenges < 2 and self._credentials.could_answer(reply):
                    token = await self._credentials.answer(reply, token, may_log_in=may_log_in)
                    challenges += 1
                else:
                    raise refusal
        except httpx2.HTTPError as error:
            raise Fault(_describe(error)) from None
        raise Fault("redirects in a loop")

    async def chunks(self, response: httpx2.Response) -> AsyncIterator[bytes]:
        """Yields the body unless paused. httpx2 inflates a megabyte at a time, so a reader can stop early."""
        async for chunk in response.aiter_bytes():
            await self.reading.wait()
            yield chunk

    async def close(self) -> None:
        if "_http" in vars(self):
            await self._http.aclose()


def same_origin(base: httpx2.URL, reference: str, verb: str) -> httpx2.URL:
    """Resolves `reference` against `base`.

    Raises `Fault` for another origin, which must get no header or call.
    """
    try:
        target = base.join(reference)
    except (httpx2.InvalidURL, ValueError):
        raise Fault(f"{verb} something that is not a URL") from None
    is_upgrade_to_tls = target.scheme == "https" and base.port is None
    if (target.host, target.port) != (base.host, base.port) or not (
        target.scheme == base.scheme or is_upgrade_to_tls
    ):
        raise Fault(
            f"{verb} another origin, {target.scheme}://{target.netloc.decode()}, which is not followed"
        )
    return target.copy_with(userinfo=b"")


def _is_safe_redirect(response: httpx2.Response) -> bool:
    """Whether to follow a redirect. After a POST, 302 and 303 may mean that the request has been run."""
    statuses = [301, 307, 308]
    if response.request.method == "GET":
        statuses += [302, 303]
    return response.status_code in statuses and "location" in response.headers


def _as_bytes(value: str | bytes) -> bytes:
    if isinstance(value, bytes):
        return value
    return value.encode()


async def _error_body(response: httpx2.Response) -> bytes:
    body = b""
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(ERROR_BODY_SECONDS):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > QUOTED_BYTES:
                    break
    return body[:QUOTED_BYTES]


def _describe(error: httpx2.HTTPError) -> str:
    if isinstance(error, httpx2.ConnectTimeout):
        return f"cannot be reached: no connection within {CONNECT_SECONDS:g} seconds"
    if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
        return f"cannot be reached: {_root_cause(error)}"
    if isinstance(error, httpx2.TimeoutException):
        return f"said nothing for {PROMPT_SECONDS:g} seconds"
    if isinstance(error, httpx2.DecodingError):
        return "sent a body that cannot be decompressed"
    return "broke off before it answered, so the request may or may not have run"


def _root_cause(error: BaseException) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({getattr(error, 'verify_message', None) or error.reason})"
    if isinstance(error, OSError) and error.errno:
        if error.errno > 0:
            return os.strerror(error.errno).lower()
        return str(error.strerror).lower()
    if isinstance(error, BaseExceptionGroup):
        return _root_cause(error.exceptions[0])
    cause = error.__cause__ or error.__context__
    if cause:
        return _root_cause(cause)
    return type(error).__name__


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _proxy(address: Address) -> str | None:
    if address.is_loopback or urllib.request.proxy_bypass(address.shown):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(address.url.partition(":")[0]) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy
