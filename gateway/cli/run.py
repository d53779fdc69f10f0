"""`gatewright run`: wrap a server for a stdio client."""

import argparse
import contextlib
import math
import os
from collections.abc import Sequence

from gateway import identity, settings
from gateway.doors import stdio
from gateway.errors import UsageError
from gateway.gates import Gates
from policies import Session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]\n       %(prog)s [options] --url URL"
    parser.add_argument(
        "--name", help="what policies and receipts call the server (default: from its command or host)"
    )
    parser.add_argument(
        "--policy", help="a file, or a pack's name (default: your policy.yaml, else balanced)"
    )
    parser.add_argument("--session", help="the session's name (default: one for each client process)")
    parser.add_argument("--task", help="what the agent is here to do, for rules that match on `task`")
    parser.add_argument(
        "--ask-timeout",
        type=_seconds,
        default=0,
        metavar="SECONDS",
        help="how long a call may wait for a person's approval (default: 0, or 300 if the client can ask)",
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
    remote.add_argument("--login", action="store_true", help="only log in with OAuth, for `serve` to use")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="starts the server")
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if options.url is not None:
        if command:
            raise UsageError("run takes a command or --url, not both")
        return _run_remote(options)
    if options.header or options.transport or options.login:
        raise UsageError("--header, --transport and --login need --url")
    if not command:
        raise UsageError("run needs the server's command, as in: gatewright run -- uvx mcp-server-git")
    return _wrap(options, command, _folders(command), identity.server_name(command))


def _run_remote(options: argparse.Namespace) -> int:
    from gateway.links.remote import address, launch
    from gateway.servers import Remote

    server = Remote(*address.from_flags(options.url, options.header), options.transport or "auto")
    checked = address.Address(server)
    if options.login:
        from gateway.links.remote.login import log_in

        return log_in(checked)
    return _wrap(
        options, launch.command(server, _max_bytes()), _folders(()), identity.host_name(checked.host)
    )


def _wrap(options: argparse.Namespace, command: Sequence[str], folders: tuple[str, ...], name: str) -> int:
    server = _name("--name", options.name) or name
    if "/" in server:
        raise UsageError("--name cannot hold a slash: policies write a tool as server/name")
    session = _name("--session", options.session or os.environ.get("GATEWRIGHT_SESSION"))
    max_bytes = _max_bytes()
    max_depth = settings.number("GATEWRIGHT_MAX_FRAME_DEPTH", 200)
    caller = Session(identity.principal(), _name("--task", options.task))
    with Gates(options.policy) as gates:
        gate = gates.open(session or identity.client_session(), server, caller)
        return stdio.run(
            command,
            gate,
            server=server,
            folders=folders,
            max_bytes=max_bytes,
            max_depth=max_depth,
            ask_timeout=options.ask_timeout,
        )


def _max_bytes() -> int:
    return settings.number("GATEWRIGHT_MAX_FRAME_BYTES", 64 << 20)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    raise argparse.ArgumentTypeError(f"takes a number of seconds, zero or more, not {text!r}")


def _name(flag: str, value: str | None) -> str | None:
    if value and (not value.isprintable() or len(value) > 128):
        raise UsageError(f"{flag} takes up to 128 printable characters")
    return value or None


def _folders(command: Sequence[str]) -> tuple[str, ...]:
    """The working directory, and each directory that the command names, also as `--root=DIR`."""
    if not os.path.isdir(".") or not os.stat(".").st_nlink:
        raise UsageError("the working directory has been deleted. Start from one that exists.")
    words = [os.path.expanduser(piece) for word in command[1:] for piece in (word, word.partition("=")[2])]
    return tuple(
        dict.fromkeys([os.getcwd(), *(os.path.abspath(word) for word in words if os.path.isdir(word))])
    )
