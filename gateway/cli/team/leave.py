"""`gatewright team leave`: take this laptop out of its team."""

import argparse

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.cli.output.printing import warn
from gatewright.gateway.install.coverage.report import clients
from gatewright.gateway.system import settings
from gatewright.gateway.team.waking import enrolment_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="leave even if the server cannot be told")
    parser.set_defaults(handler=_leave)


def _leave(options: argparse.Namespace) -> int:
    from gatewright.gateway.team import membership

    home = settings.home_path()
    if not enrolment_file(home).exists():
        raise UsageError("this laptop is in no team.")
    try:
        membership.say_goodbye(home, clients())
    except (GatewrightError, OSError) as error:
        if not options.force:
            raise UsageError(f"{str(error).removesuffix('.')}. To leave all the same, add --force.") from None
        warn(f"the server was not told, so ask the lead to revoke this laptop: {error}")
    try:
        membership.forget(home)
    except (GatewrightError, OSError) as error:
        raise UsageError(str(error)) from None
    print("Left the team. Its policy no longer applies here, and no more receipts are sent.")
    return 0
