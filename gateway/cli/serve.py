"""`gatewright serve`: serve MCP servers to a team over Streamable HTTP."""

import argparse
import contextlib
import math
import os
from pathlib import Path

from gateway import settings
from gateway.clients.servers import read_servers
from gateway.doors.http import access, connections, service
from gateway.doors.http.clients import Limits
from gateway.errors import UsageError
from gateway.gates import Gates


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", required=True, type=Path, metavar="FILE", help="the servers, as in a client's own config")
    add(
        "--listen",
        type=_address,
        default="127.0.0.1:8484",
        metavar="HOST:PORT",
        help="where to listen (default: %(default)s)",
    )
    add("--policy", help="a file, or a pack's name (default: your policy.yaml, else balanced)")
    add(
        "--ask-timeout",
        type=_seconds,
        default=0,
        metavar="SECONDS",
        help="how long a call may wait for a person's approval (default: 0, or 300 if the client can ask)",
    )
    add(
        "--idle-timeout",
        type=_seconds,
        default=1800,
        metavar="SECONDS",
        help="end a session and its servers after this long with no stream open (default: %(default)s)",
    )
    add("--max-sessions", type=_count, default=512, metavar="N", help="in all (default: %(default)s)")
    add(
        "--max-sessions-per-principal",
        type=_count,
        default=256,
        metavar="N",
        help="for each caller (default: %(default)s)",
    )
    access.add_options(parser)
    parser.set_defaults(handler=serve)


def serve(options: argparse.Namespace) -> int:
    if not options.idle_timeout:
        raise UsageError("--idle-timeout must be above zero")
    if not (servers := read_servers(options.config)):
        raise UsageError(f"{options.config} lists no server that is enabled")
    chosen = service.Settings(
        servers,
        _session(),
        Limits(options.max_sessions, options.max_sessions_per_principal, options.idle_timeout),
        options.ask_timeout,
        max_bytes=settings.number("GATEWRIGHT_MAX_FRAME_BYTES", 64 << 20),
        max_depth=settings.number("GATEWRIGHT_MAX_FRAME_DEPTH", 200),
    )
    host, port = options.listen
    with Gates(options.policy) as gates, connections.listen(host, port) as listener:
        service.run(listener, chosen, access.Access(options, host, listener.getsockname()[1]), gates)
    return 0


def _session() -> str | None:
    name = os.environ.get("GATEWRIGHT_SESSION")
    if name and (not name.isprintable() or len(name) > 128):
        raise UsageError("GATEWRIGHT_SESSION takes up to 128 printable characters")
    return name or None


def _address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and int(port) < 1 << 16):
        raise argparse.ArgumentTypeError(f"takes HOST:PORT, such as 127.0.0.1:8484, not {text!r}")
    return host.removeprefix("[").removesuffix("]") or "127.0.0.1", int(port)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError(f"takes a number of seconds, zero or more, not {text!r}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"takes a whole number above zero, not {text!r}")
    return int(text)
