"""Sends one HTTP POST straight to a URL that may be a secret. Import it lazily: httpx2 is slow to load."""

import ssl
from collections.abc import Mapping

import httpcore2  # noqa: F401 (httpx2 would load it during the first request)
import httpx2

from gatewright.errors import GatewrightError


class PostError(GatewrightError):
    """The message says what the server did, such as "answered 500". It never quotes the URL."""


def post(url: str, body: bytes, headers: Mapping[str, str], *, timeout: float) -> None:
    """Raises `PostError` unless the status is 2xx. The answer's body is never read.

    `timeout` bounds each wait on the socket, and not the whole exchange.
    """
    try:
        timeouts = httpx2.Timeout(timeout).as_dict()
        request = httpx2.Request("POST", url, content=body, headers=headers, extensions={"timeout": timeouts})
        # Unlike a client, a bare transport follows no redirect, reads no proxy variable and logs no URL.
        with httpx2.HTTPTransport(verify=ssl.create_default_context()) as transport:
            status = transport.handle_request(request).status_code
    except Exception as error:
        raise PostError(f"failed with {_cause_name(error)}") from None
    if not 200 <= status < 300:
        raise PostError(f"answered {status}")


def _cause_name(error: BaseException) -> str:
    """Names the innermost error: httpx2 calls both a closed port and a bad certificate `ConnectError`."""
    while error.__context__ and not isinstance(error, OSError):
        error = error.__context__
    return type(error).__name__
