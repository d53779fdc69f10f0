"""`gatewright team revoke`: shut a laptop out, or all of one person's."""

import argparse

from gatewright.detectors import mask
from gatewright.errors import UsageError
from gatewright.gateway.team.server import roles


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="ID|PRINCIPAL", help="as `team laptops` shows it")
    parser.set_defaults(handler=_revoke)


def _revoke(options: argparse.Namespace) -> int:
    from gatewright.gateway.team.server import laptops
    from gatewright.gateway.team.server.office import office_for_command

    with office_for_command() as office:
        tokens = [
            token
            for token in office.store.tokens.all()
            if roles.is_for_team(token.claims) and options.name in (token.id, token.principal)
        ]
        if not tokens:
            raise UsageError(
                f"there is no laptop {mask(options.name)!r}. `gatewright team laptops` lists them."
            )
        laptops.revoke(office, tokens)
    for token in tokens:
        what = "laptop" if roles.laptop_of(token.claims) else "invitation"
        print(f"Revoked {what} {token.id} of {token.principal}.")
    return 0
