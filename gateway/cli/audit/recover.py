"""`gatewright audit recover`: sign for receipts that were lost, and go on."""

import argparse

from gatewright.audit import Damage, LogError, diagnose, recover
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import say
from gatewright.gateway.cli.output.questions import agrees
from gatewright.gateway.storage import reserve
from gatewright.gateway.system import identity
from gatewright.gateway.system.settings import home_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="sign without asking")
    parser.set_defaults(handler=_recover)


def _recover(options: argparse.Namespace) -> int:
    home = home_path()
    try:
        with reserve.released(home):
            damage = diagnose(home)
        if damage is None:
            say("Nothing is lost or damaged, so there is nothing to recover from.")
            return 0
        _explain(damage)
        if not options.yes and not agrees("Sign for that, and go on? [y/N] "):
            say("Nothing was changed.")
            return 1
        with reserve.released(home):
            recovered = recover(home, damage, identity.principal(), storage.open_log)
    except LogError as error:
        raise UsageError(str(error)) from None
    say(
        f"Receipt {recovered.receipt} records this. `gatewright audit verify` passes, and says what was lost."
    )
    if recovered.set_aside:
        say(f"The old log is in {recovered.set_aside}. To read it, give that as GATEWRIGHT_HOME.")
        say(f"Keep a copy of the new key, in {home / 'keys'}, for `audit verify --key`.")
    return 0


def _explain(damage: Damage) -> None:
    say(f"Found: {damage.why}.")
    say("If you have a whole copy of the log and its keys, put that back instead.")
    if damage.needs_new_log:
        say("This log cannot go on. It would be set aside as it is, and a new one begun with a new key.")
    else:
        say("The log would go on, with your name beside the loss.")
