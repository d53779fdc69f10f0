"""`gatewright audit log`: list receipts, or follow them."""

import argparse
import sys
import time

from audit import LogError, NoLog, Reader
from gateway.cli.audit.printing import json_line, unreadable, warn
from gateway.cli.receipt_filter import Filter, moment
from gateway.cli.receipt_table import Table
from gateway.settings import home_path

_FOLLOW_PAUSE_SECONDS = 0.2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    for bound in ("--since", "--until"):
        parser.add_argument(bound, type=moment, metavar="WHEN", help="an ISO time, or a time ago such as 10m")
    for name in ("session", "server", "tool"):
        parser.add_argument(f"--{name}", metavar="NAME", help=f"only this {name}")
    parser.add_argument("--verdict", choices=("allow", "ask", "deny"), help="only this verdict")
    parser.add_argument("--rule", metavar="ID", help="only calls that this rule decided")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(handler=_log)


def _log(options: argparse.Namespace) -> int:
    reader, table = Reader(home_path()), Table()
    wanted = Filter(
        since=options.since,
        until=options.until,
        rule=options.rule,
        members={name: getattr(options, name) for name in ("session", "server", "tool", "verdict")},
    )
    while True:
        try:
            receipts = filter(wanted.admits, reader.read())
            for row in (
                (json_line(each.fields) for each in receipts) if options.json else table.rows(receipts)
            ):
                print(row)
        except NoLog as error:
            if not options.follow:
                warn(str(error))
                return 0
        except LogError as error:
            return unreadable(error)
        if not options.follow:
            if table.is_empty and not options.json:
                warn("no receipts match.")
            return 0
        sys.stdout.flush()
        time.sleep(_FOLLOW_PAUSE_SECONDS)
