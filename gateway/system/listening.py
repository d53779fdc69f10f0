"""The socket of each command that takes `--listen`."""

import errno
import socket
from ipaddress import ip_address

from gatewright.errors import UsageError

BACKLOG = 2048


def listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(address[:2], family=family, backlog=BACKLOG)
    except (OSError, UnicodeError) as error:
        in_use = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        cause = "the port is in use" if in_use else getattr(error, "strerror", error)
        raise UsageError(
            f"cannot listen on {_spelt(host, port)}: {cause}. Choose another with --listen."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def bound_to(listener: socket.socket) -> str:
    """HOST:PORT, as a URL has it."""
    return _spelt(*listener.getsockname()[:2])


def is_loopback(host: str) -> bool:
    """Whether a host is a loopback address or `localhost`. Any other name could resolve to anything."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _spelt(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
