"""Carries the loopback ports that a Seatbelt sandbox may reach to their Unix sockets.

The ports are the host's, so any local user can connect. The egress proxy's asks for a password.
"""

import base64
import hmac
import os
import re
import secrets
import select
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import BoundedSemaphore, Thread

from msgspec import Struct

from gatewright.sandbox.forwarder import Handler, carry_out, whole_head
from gatewright.sandbox.job import Job, SandboxError

_MAX_CONNECTIONS = 256
_HEAD_SECONDS = 30
_CREDENTIALS = re.compile(rb"\r\nproxy-authorization: *basic +(\S+)", re.IGNORECASE)
_CHALLENGE = (
    b"HTTP/1.1 407 Proxy Authentication Required\r\n"
    b'Proxy-Authenticate: Basic realm="gatewright"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
)


class WayOut(Struct, frozen=True):
    proxy_port: int
    credentials: str  # of the proxy, as user:password
    forwarded_port: int | None


@contextmanager
def opened(job: Job) -> Iterator[WayOut]:
    # The secret is the user's name. As a password, `env` would print what the scanner takes for a leak.
    credentials = f"{secrets.token_hex(16)}:x"
    with ExitStack() as stack:
        door = job.egress.socket if job.egress else None
        proxy_port = stack.enter_context(_serving(0, partial(_proxy, door, credentials)))
        for port, path in job.forwards.items():
            stack.enter_context(_serving(port, partial(carry_out, str(path), b"")))
        yield WayOut(proxy_port, credentials, next(iter(job.forwards), None))


def rules(way_out: WayOut) -> dict[str, object]:
    """The `network` part of the library's configuration.

    With both ports given, it starts no proxy of its own, and lets the program reach these two alone.
    """
    return {
        "allowedDomains": [],
        "deniedDomains": [],
        "httpProxyPort": way_out.proxy_port,
        "socksProxyPort": way_out.forwarded_port or way_out.proxy_port,
    }


def _proxy(door: Path | None, credentials: str, client: socket.socket) -> None:
    if door is None:
        return
    client.settimeout(_HEAD_SECONDS)
    received = whole_head(client, b"")
    client.settimeout(None)
    given = _CREDENTIALS.search(received.partition(b"\r\n\r\n")[0])
    if given and hmac.compare_digest(given[1], base64.b64encode(credentials.encode())):
        carry_out(str(door), received, client)
    else:
        client.sendall(_CHALLENGE)


@contextmanager
def _serving(port: int, handler: Handler) -> Iterator[int]:
    try:
        listener = socket.create_server(("127.0.0.1", port), backlog=128)
    except OSError as error:
        raise SandboxError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    stop, stopped = socket.socketpair()
    with listener, stopped:
        thread = Thread(target=_accept, args=(listener, handler, stopped), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            stop.close()
            thread.join()


def _accept(listener: socket.socket, handler: Handler, stopped: socket.socket) -> None:
    room = BoundedSemaphore(_MAX_CONNECTIONS)
    listener.setblocking(False)
    waiting = select.poll()
    waiting.register(listener, select.POLLIN)
    waiting.register(stopped, select.POLLIN)
    while stopped.fileno() not in dict(waiting.poll()):
        with suppress(OSError):
            client = listener.accept()[0]
            if room.acquire(blocking=False):
                Thread(target=_handle, args=(handler, client, room), daemon=True).start()
            else:
                client.close()


def _handle(handler: Handler, client: socket.socket, room: BoundedSemaphore) -> None:
    with suppress(OSError), client:
        client.setblocking(True)  # on macOS it takes after its listener
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        handler(client)
    room.release()
