"""`gatewright team sync`: make a round with the server now. With `--background`, it is the reporter."""

import argparse

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.team import status
from gatewright.gateway.install.coverage.report import clients
from gatewright.gateway.system import settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--background", action="store_true", help="go on until idle; gates start this themselves"
    )
    add_json(parser)
    parser.set_defaults(handler=_sync)


def _sync(options: argparse.Namespace) -> int:
    from gatewright.gateway.team import reporter, rounds

    home = settings.home_path()
    enrolled = status.enrolled_in(home)
    try:
        if options.background:
            reporter.run(home, clients)
            return 0
        found = clients()
        outcome = rounds.run(home, found)
        while outcome.has_more:
            outcome = rounds.run(home, found)
    except (GatewrightError, OSError) as error:
        raise UsageError(str(error)) from None
    return status.show(home, enrolled, outcome, as_json=options.json)
