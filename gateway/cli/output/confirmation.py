"""What `install` and `uninstall` share: show the edits, ask, and make them."""

import argparse
from collections.abc import Callable, Iterable

from gatewright.errors import GatewrightError
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.cli.output.questions import agrees
from gatewright.gateway.install.clients import receipts
from gatewright.gateway.install.clients.applying import carry_out
from gatewright.gateway.install.clients.diffs import diff, short
from gatewright.gateway.install.clients.discovery import SettingsFile
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.storage import reserve
from gatewright.gateway.system.settings import home_path


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="show the edits, and make none")
    parser.add_argument("--yes", action="store_true", help="make them without asking")


def edit(
    places: Iterable[SettingsFile], planner: Callable[[SettingsFile], Plan], options: argparse.Namespace
) -> list[Plan] | None:
    """Shows the plans, asks, and applies them. Returns what was done, or None if the person said no."""
    plans = [planner(place) for place in places]
    changing = [plan for plan in plans if plan.changes]
    show(changing)
    if options.dry_run or not changing:
        return plans
    if not is_agreed(changing, options):
        return None
    with reserve.released(home_path()):
        done = [carry_out(plan, planner) if plan.changes else plan for plan in plans]
        _record([plan for plan in done if plan.changes])
    # To be restored on a full disk, a file needs room for its draft.
    reserve.keep(home_path(), extra=2 * max(len(plan.after or b"") for plan in changing))
    return done


def show(changing: list[Plan]) -> None:
    for plan in changing:
        fate = ", new" if plan.before is None else ", to be removed" if plan.after is None else ""
        say(f"--- {short(plan.place.path)} ({plan.place.clients}{fate})")
        print(*diff(plan), sep="\n")
        if plan.original and plan.place.may_be_shared:
            say("This file is in a git repository. The edit names a path on this machine: do not commit it.")
        print()


def is_agreed(changing: list[Plan], options: argparse.Namespace) -> bool:
    if not options.yes and not agrees(f"Change {count(len(changing), 'file')}? [y/N] "):
        print("Nothing was changed.")
        return False
    return True


def _record(changed: list[Plan]) -> None:
    """A log that cannot be written refuses every call, so it must not also keep a person from leaving."""
    try:
        if changed:
            receipts.record(changed)
    except (GatewrightError, OSError) as error:
        say(f"The edits were made, but have no receipt: {error}")
