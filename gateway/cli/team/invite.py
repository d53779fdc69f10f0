"""`gatewright team invite`: print, for each person, the command that enrols one laptop."""

import argparse
import os
import shlex
import sys

from gatewright.errors import UsageError
from gatewright.gateway.cli.tokens import checked_principal
from gatewright.gateway.team.invitation import checked_url

_VARIABLE = "GATEWRIGHT_SERVE_PUBLIC_URL"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "principals", nargs="+", metavar="PRINCIPAL", help="whose laptop it is, such as alice"
    )
    parser.add_argument("--url", help=f"where laptops reach `serve` (default: {_VARIABLE})")
    parser.set_defaults(handler=_invite)


def _invite(options: argparse.Namespace) -> int:
    from gatewright.gateway.team.server import laptops
    from gatewright.gateway.team.server.office import office_for_command

    given = options.url or os.environ.get(_VARIABLE, "").strip()
    if not given:
        raise UsageError(f"say where laptops reach the server, with --url or {_VARIABLE}.")
    url = checked_url(given)
    principals = [checked_principal(name) for name in options.principals]
    with office_for_command() as office:
        for principal in principals:
            print(f"{principal}: gatewright team join {shlex.quote(url)} {laptops.invite(office, principal)}")
    sys.stdout.flush()
    print("Send each person their own line. It works once, within 7 days.", file=sys.stderr)
    return 0
