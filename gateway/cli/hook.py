"""`gatewright hook`: judge a client's built-in tools. Every tool call waits for this file's imports."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import NoReturn


def configure(parser: "argparse.ArgumentParser") -> None:
    """Only for `--help`. The door reads the words itself, since even bad usage must be answered."""
    from gatewright.gateway.cli.parsing.options import add_policy, add_session
    from gatewright.gateway.doors.hooks.options import CLIENTS

    parser.add_argument(
        "client", choices=CLIENTS, metavar="CLIENT", help="whose event is on stdin: %(choices)s"
    )
    add_policy(parser)
    add_session(parser)
    parser.add_argument("--managed", action="store_true", help="marks the hook of `install --managed`")


def run(words: list[str]) -> "NoReturn":
    """Status 2 with a reason is the one failure that every client takes for a refusal."""
    status = 2
    try:
        from gatewright.gateway.doors.hooks.caller import call

        status = call(words)
    except BaseException as error:
        os.write(2, f"Gatewright refused this call: its hook broke ({type(error).__name__}).\n".encode())
    finally:
        os._exit(status)
