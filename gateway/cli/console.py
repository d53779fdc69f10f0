"""`gatewright console`: serve the web page to the person who starts it."""

import argparse
import os
import stat
import sys

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.options import host_and_port
from gatewright.gateway.system.listening import is_loopback, listen


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        type=_loopback,
        default="127.0.0.1:8485",
        metavar="HOST:PORT",
        help="a loopback address; port 0 takes a free one (default: %(default)s)",
    )
    parser.set_defaults(handler=_serve)


def _serve(options: argparse.Namespace) -> int:
    if sys.stdout is None:
        raise UsageError("the console prints its link on standard output, which is closed.")
    if stat.S_ISREG(os.fstat(1).st_mode):
        raise UsageError(
            "the console's link would go into a file, where an agent could read it. "
            "Run it in a terminal, or read the link from a pipe."
        )
    from gatewright.gateway.console import service

    with listen(*options.listen) as listener:
        service.run(listener)
    return 0


def _loopback(text: str) -> tuple[str, int]:
    host, port = host_and_port(text)
    if not is_loopback(host):
        raise argparse.ArgumentTypeError(
            f"the console listens on loopback only, not on {host!r}. From another machine, use `ssh -L`."
        )
    return "127.0.0.1" if host.lower() == "localhost" else host, port
