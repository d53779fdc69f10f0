"""`gatewright audit ship`: send a home's receipts to the fleet's database."""

import argparse
from pathlib import Path

from gatewright.audit import BadRecord, LogError, NoLog, log_size
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count, json_line, warn
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.state.postgres.address import VARIABLE, configured_url
from gatewright.gateway.system.settings import home_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "home",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="a replica's GATEWRIGHT_HOME; by default this one",
    )
    add_json(parser)
    parser.set_defaults(handler=_ship)


def _ship(options: argparse.Namespace) -> int:
    if not (url := configured_url()):
        raise UsageError(f"there is no database to ship to. Set {VARIABLE}.")
    from gatewright.gateway.storage.fleet.ship_now import ship
    from gatewright.gateway.storage.fleet.shipping import ChainForkError, ChainGapError

    home = options.home or home_path()
    try:
        if not (size := log_size(home)):
            raise NoLog(home / "receipts")
        sent = ship(url, home)
    except (ChainForkError, ChainGapError, BadRecord) as error:
        warn(str(error))
        return 1
    except LogError as error:
        raise UsageError(str(error)) from None
    if options.json:
        print(json_line({"sent": sent, "through": size}))
    else:
        print(f"Sent {count(sent, 'receipt')}. The database has this chain up to seq {size}.")
    return 0
