"""One HTTP request to a remote classifier, bounded in time and in the size of its answer."""

import functools
import socket
import ssl
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

import httpx2

MAX_ANSWER_BYTES = 1 << 20


class Exchange:
    """POSTs JSON from a thread, since a socket's timeout bounds neither a name lookup nor a slow answer."""

    def __init__(self, url: str, body: bytes, timeout: float) -> None:
        self._timeout = timeout
        self._answer = Future[tuple[int, bytes]]()
        self._socket: socket.socket | None = None
        self._request = httpx2.Request(
            "POST",
            url,
            content=body,
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity"},
            extensions={"timeout": httpx2.Timeout(timeout).as_dict(), "trace": self._note_socket},
        )

    def result(self) -> tuple[int, bytes]:
        """Returns the status and the body. Raises TimeoutError, or whatever the request raised."""
        threading.Thread(target=self._run, name="classifier-request", daemon=True).start()
        try:
            return self._answer.result(self._timeout)
        except (TimeoutError, httpx2.TimeoutException):
            self._answer.cancel()
            self._hang_up()
            raise TimeoutError from None

    def _run(self) -> None:
        with suppress(InvalidStateError):  # nobody is waiting any more
            try:
                self._answer.set_result(self._send())
            except Exception as error:
                self._answer.set_exception(error)

    def _send(self) -> tuple[int, bytes]:
        # A bare transport follows no redirect and uses no proxy, so scanned text reaches only the named host.
        with httpx2.HTTPTransport(verify=_tls_context(self._request.url.scheme)) as transport:
            response = transport.handle_request(self._request)
            body = bytearray()
            for chunk in response.iter_raw():
                body += chunk
                if len(body) >= MAX_ANSWER_BYTES:
                    break
            return response.status_code, bytes(body[:MAX_ANSWER_BYTES])

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._answer.cancelled():
                self._hang_up()

    def _hang_up(self) -> None:
        """Ends the thread, which may be waiting on the socket."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


def cause_name(error: BaseException) -> str:
    """Names the innermost error: httpx2 calls both a closed port and a bad certificate `ConnectError`."""
    while error.__context__ and not isinstance(error, OSError):
        error = error.__context__
    return type(error).__name__


@functools.cache
def _tls_context(scheme: str) -> ssl.SSLContext:
    """Loads the system's certificates once, and only for https, as that takes longer than a request."""
    if scheme == "https":
        return ssl.create_default_context()
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
