"""`gatewright serve`: serve MCP servers to a team over Streamable HTTP."""

import argparse
import os
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import (
    add_ask_timeout,
    add_policy,
    host_and_port,
    named_session,
    seconds,
)
from gatewright.gateway.cli.parsing.variables import Variables
from gatewright.gateway.doors.egress.launch import open_egress
from gatewright.gateway.doors.http import access, service
from gatewright.gateway.doors.http.clients import Limits
from gatewright.gateway.doors.http.sandboxes import sandboxes_of
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.install.clients.servers import read_servers
from gatewright.gateway.links.servers import Program
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system import settings
from gatewright.gateway.system.diagnostics import stderr
from gatewright.gateway.system.listening import listen
from gatewright.gateway.system.settings.file import check_spelling


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", type=Path, metavar="FILE", help="the servers, as in a client's own config")
    add(
        "--listen",
        type=host_and_port,
        default="127.0.0.1:8484",
        metavar="HOST:PORT",
        help="where to listen (default: %(default)s)",
    )
    add_policy(parser)
    add_ask_timeout(parser)
    add(
        "--idle-timeout",
        type=seconds,
        default=1800,
        metavar="SECONDS",
        help="end a session and its servers after this long with no stream open (default: %(default)s)",
    )
    add(
        "--drain-timeout",
        type=seconds,
        default=25,
        metavar="SECONDS",
        help="how long open calls may take to finish after a signal (default: %(default)s)",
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
    parser.set_defaults(handler=partial(serve, Variables(parser, "GATEWRIGHT_SERVE_")))


def serve(variables: Variables, options: argparse.Namespace) -> int:
    stderr.capture()
    check_spelling(os.environ)
    variables.fill(options)
    if not options.idle_timeout:
        raise UsageError("--idle-timeout must be above zero")
    if not options.config and not configured_url():
        raise UsageError("give --config, or to serve only a team's laptops, set GATEWRIGHT_DATABASE_URL")
    servers = read_servers(options.config) if options.config else {}
    if options.config and not servers:
        raise UsageError(f"{options.config} lists no server that is enabled")
    chosen = service.Settings(
        servers,
        named_session(),
        Limits(options.max_sessions, options.max_sessions_per_principal, options.idle_timeout),
        options.ask_timeout,
        options.drain_timeout,
        max_bytes=settings.max_frame_bytes(),
        max_depth=settings.max_frame_depth(),
    )
    host, port = options.listen
    profiles = [server.sandbox for server in servers.values() if isinstance(server, Program)]
    issuer_keys = None if "://" in (options.jwt_keys or "") else options.jwt_keys
    tls_key = options.tls_key or options.tls_cert  # which then holds the key too
    with (
        storage.guarding(options.config, issuer_keys, options.tls_cert, *profiles, secret=[tls_key]),
        Gates(options.policy) as gates,
        listen(host, port) as listener,
    ):
        guard = access.Access(options, host, listener.getsockname()[1])
        sandboxes = sandboxes_of(servers, options.policy, gates.log, open_egress)
        service.run(listener, replace(chosen, sandboxes=sandboxes), guard, gates)
    return 0


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"takes a whole number above zero, not {text!r}")
    return int(text)
