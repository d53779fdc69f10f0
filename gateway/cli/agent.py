"""`gatewright agent`: run a whole agent client confined."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from gatewright.gateway.agent.clients import CLIENTS
from gatewright.gateway.agent.run import Request, Run
from gatewright.gateway.cli.parsing.options import add_policy, add_publish, working_folder
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s CLIENT [options] [-- ARGUMENT ...]"
    parser.add_argument("client", choices=CLIENTS, metavar="CLIENT", help="one of %(choices)s")
    add_policy(parser)
    parser.add_argument(
        "--sandbox", type=Path, metavar="PROFILE", help="more files, hosts, variables and secrets for it"
    )
    add_publish(parser)
    parser.set_defaults(handler=_run, passed_on=[])


def _run(options: argparse.Namespace) -> int:
    request = Request(
        options.client,
        tuple(options.passed_on),
        Path(working_folder()),
        options.policy,
        options.sandbox and options.sandbox.expanduser().absolute(),
        tuple(options.publish),
    )
    status, summary = Run(request).run()
    rows = summary.rows()
    with suppress(OSError):  # the terminal may have gone
        print(f"\ngatewright: {options.client} exited with status {status}.", file=sys.stderr)
        for heading, text in rows:
            print(f"  {heading:8} {visible(text)}", file=sys.stderr)
    return status
