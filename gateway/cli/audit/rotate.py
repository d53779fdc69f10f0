"""`gatewright audit rotate`: hand the log to a new signing key."""

import argparse
from contextlib import closing

from gatewright.audit import LogError, NoLog, has_log
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import json_line
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.system.settings import home_path
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(handler=_rotate)


def _rotate(options: argparse.Namespace) -> int:
    home = home_path()
    try:
        if not has_log(home):
            raise NoLog(home / "receipts")
        with closing(storage.open_log()) as log:
            seq, old, new = log.rotate()
    except LogError as error:
        raise UsageError(str(error)) from None
    public = home / "keys" / f"{new}.pub"
    if options.json:
        print(json_line({"receipt": seq, "old": old, "new": new, "public_key": str(public)}))
    else:
        print(f"Key {new} now signs. Key {old} handed over in receipt {seq}, and its secret is deleted.")
        print("Running gateways follow at their next receipt.")
        print(visible(f"Keep a copy of {public} elsewhere, for `audit verify --key`."))
    return 0
