"""`gatewright audit mcp`: a stdio MCP server that looks up the receipts of its caller's session."""

import argparse
from contextlib import closing, suppress

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.options import named_session
from gatewright.gateway.system import identity
from gatewright.gateway.system.settings import home_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--session", metavar="NAME", help="the session to show (default: that of the client process)"
    )
    parser.set_defaults(handler=_serve)


def _serve(options: argparse.Namespace) -> int:
    from gatewright.gateway.workbench.lookup.calls import Calls
    from gatewright.gateway.workbench.lookup.server import serve

    if options.session is None and _is_under_serve():
        raise UsageError(
            "under `serve`, audit mcp cannot tell whose session is asking. Let each client start its own."
        )
    with closing(Calls(home_path(), named_session(options.session) or identity.client_session())) as calls:
        serve(calls)
    return 0


def _is_under_serve() -> bool:
    import psutil

    from gatewright.gateway.install.clients.wrapper import program_length

    for ancestor in psutil.Process().parents():
        with suppress(psutil.Error):
            words = ancestor.cmdline()
            if program_length(words, "serve") or program_length(words[1:], "serve"):  # a script
                return True
    return False
