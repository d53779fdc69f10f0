"""`gatewright run`: wrap a server for a stdio client."""

import argparse
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import (
    add_ask_timeout,
    add_policy,
    add_session,
    checked_name,
    command_of,
    named_session,
    working_folder,
)
from gatewright.gateway.doors import stdio
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.links.relays import RelayOptions
from gatewright.gateway.system import identity, settings
from gatewright.gateway.system.processes import ServerProcess
from gatewright.gateway.telemetry.choice import start_tracing
from gatewright.policies import Session

_LOOKUP = r"(?:(?:^|[ /])gatewright| -m gatewright) audit mcp(?: |$)"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]\n       %(prog)s [options] --url URL"
    parser.add_argument(
        "--name", help="what policies and receipts call the server (default: from its command or host)"
    )
    add_policy(parser)
    add_session(parser)
    parser.add_argument("--task", help="what the agent is here to do, for rules that match on `task`")
    add_ask_timeout(parser)
    parser.add_argument(
        "--sandbox", type=Path, metavar="PROFILE", help="confine the server to what this file lists"
    )
    remote = parser.add_argument_group("a remote server")
    remote.add_argument("--url", help="its address, in place of a command")
    remote.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: ${VAR}'",
        help="sent with each request; ${VAR} is read from the environment. May be repeated",
    )
    remote.add_argument(
        "--transport",
        choices=("http", "sse"),
        help="Streamable HTTP or the older HTTP+SSE (default: try both)",
    )
    remote.add_argument("--login", action="store_true", help="only log in with OAuth, for later runs to use")
    client = parser.add_argument_group("the OAuth client, which --login remembers")
    client.add_argument("--client-id", metavar="ID", help="of a client that you registered")
    client.add_argument(
        "--client-secret-stdin", action="store_true", help="read its secret from standard input"
    )
    client.add_argument("--issuer", metavar="URL", help="the authorization server that it is registered with")
    client.add_argument(
        "--redirect-uri", metavar="URI", help="its callback, as in http://localhost:8080/callback"
    )
    client.add_argument("--client-metadata-url", metavar="URL", help="of your Client ID Metadata Document")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="starts the server")
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    command = command_of(options)
    if not options.client_id and (options.client_secret_stdin or options.issuer or options.redirect_uri):
        raise UsageError("--client-secret-stdin, --issuer and --redirect-uri need --client-id")
    if not options.login and (options.client_id or options.client_metadata_url):
        raise UsageError("--client-id and --client-metadata-url are given once, with --login")
    if options.url is not None:
        if command:
            raise UsageError("run takes a command or --url, not both")
        if options.sandbox:
            raise UsageError("--sandbox confines a command, and a remote server runs elsewhere")
        return _run_remote(options)
    if options.header or options.transport or options.login:
        raise UsageError("--header, --transport and --login need --url")
    if not command:
        raise UsageError("run needs the server's command, as in: gatewright run -- uvx mcp-server-git")
    return _wrap(options, command, _folders(command), identity.server_name(command))


def _run_remote(options: argparse.Namespace) -> int:
    from gatewright.gateway.links.remote import address, launch
    from gatewright.gateway.links.servers import Remote

    server = Remote(*address.from_flags(options.url, options.header), options.transport or "auto")
    checked = address.Address(server)
    if options.login:
        from gatewright.gateway.links.remote.login import log_in, read_secret
        from gatewright.gateway.links.remote.registration import Registration

        client = Registration(
            client_id=options.client_id,
            client_secret=read_secret() if options.client_secret_stdin else None,
            issuer=options.issuer,
            redirect_uri=options.redirect_uri,
            metadata_url=options.client_metadata_url,
        )
        return log_in(checked, client)
    return _wrap(
        options,
        launch.command(server, settings.max_frame_bytes()),
        _folders(()),
        identity.host_name(checked.host),
    )


def _wrap(options: argparse.Namespace, command: Sequence[str], folders: tuple[str, ...], name: str) -> int:
    server = checked_name("--name", options.name) or name
    if "/" in server:
        raise UsageError("--name cannot hold a slash: policies write a tool as server/name")
    session = named_session(options.session) or identity.client_session()
    max_bytes = settings.max_frame_bytes()
    max_depth = settings.max_frame_depth()
    caller = Session(identity.principal(), checked_name("--task", options.task))
    with ExitStack() as stack:
        stack.enter_context(storage.guarding(options.sandbox))
        gates = stack.enter_context(Gates(options.policy, shares_model=True))
        tracing = start_tracing(gates, "pipe")
        gate = gates.open(session, server, caller, relays=True)
        start: Callable[[], ServerProcess] = partial(
            ServerProcess, command, env=_environment(command, session)
        )
        call_timeout = None
        if options.sandbox:
            start, call_timeout = stack.enter_context(
                _confined(options, command, gates, session, server, caller)
            )
        return stdio.run(
            start,
            gates,
            gate,
            server=server,
            folders=folders,
            options=RelayOptions(max_bytes, max_depth, options.ask_timeout, tracing),
            call_timeout=call_timeout,
            clean_up=stack.close,
        )


@contextmanager
def _confined(
    options: argparse.Namespace,
    command: Sequence[str],
    gates: Gates,
    session: str,
    server: str,
    caller: Session,
) -> Iterator[tuple[Callable[[], ServerProcess], float | None]]:
    """How to start the server, and how long a call may take."""
    from gatewright.gateway.confinement import jobs
    from gatewright.gateway.confinement.profiles import read_profile
    from gatewright.gateway.doors.egress.launch import open_egress

    file, environ = options.sandbox.expanduser().absolute(), _environment(command, session)
    confinement = jobs.Confinement(
        read_profile(file, environ),
        file,
        tuple(command),
        Path.cwd(),
        environ,
        options.policy,
        session,
        server,
        caller,
        open_egress,
    )
    with jobs.prepared(confinement) as job:
        jobs.record(confinement, gates.log, jobs.backend_of(job))
        yield partial(jobs.ConfinedServer, job), job.profile.limits.call_timeout


def _environment(command: Sequence[str], session: str) -> dict[str, str]:
    """The receipt lookup is the gateway's own: it needs the log, and must be about this session."""
    if " audit mcp" not in (words := " ".join(command)):
        return settings.inheritable()
    environ = dict(os.environ) if re.search(_LOOKUP, words) else settings.inheritable()
    return environ | {"GATEWRIGHT_SESSION": session}


def _folders(command: Sequence[str]) -> tuple[str, ...]:
    """The working directory, and each directory that the command names, also as `--root=DIR`."""
    words = [os.path.expanduser(piece) for word in command[1:] for piece in (word, word.partition("=")[2])]
    return tuple(
        dict.fromkeys([working_folder(), *(os.path.abspath(word) for word in words if os.path.isdir(word))])
    )
