"""`gatewright audit log`: list receipts, or follow them."""

import argparse
import sys
import time

from audit import LogError, NoLog, Selection
from gateway.cli import receipt_filter
from gateway.cli.audit.indexing import progress
from gateway.cli.audit.printing import json_line, unreadable, warn
from gateway.cli.receipt_table import Table
from gateway.settings import home_path

_FOLLOW_PAUSE_SECONDS = 0.2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing new receipts")
    receipt_filter.add_log_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(handler=_log)


def _log(options: argparse.Namespace) -> int:
    query, table = receipt_filter.chosen_in_log(options), Table()
    selection = Selection(home_path(), query, last=options.last, progress=progress())
    while True:
        try:
            receipts = selection.read()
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
