"""`gatewright hook`: judge a client's built-in tools."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    import argparse


def configure(parser: "argparse.ArgumentParser") -> None:
    """Only for `--help`. The door reads the words itself: argparse would take a tenth of its time."""
    from gatewright.gateway.cli.parsing.options import add_policy, add_session
    from gatewright.gateway.doors.hooks.options import CLIENTS

    parser.add_argument(
        "client", choices=CLIENTS, metavar="CLIENT", help="whose event is on stdin: %(choices)s"
    )
    add_policy(parser)
    add_session(parser)


def run(words: Sequence[str]) -> NoReturn:
    """Status 2 with a reason is the one failure that every client takes for a refusal."""
    status = 2
    try:
        from gatewright.gateway.doors.hooks.supervisor import supervise

        status = supervise(words)
    except BaseException as error:
        os.write(2, f"Gatewright refused this call: its hook broke ({type(error).__name__}).\n".encode())
    finally:
        os._exit(status)
