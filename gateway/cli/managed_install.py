"""`install --managed` and `uninstall --managed`: the hooks of every user of this machine."""

import argparse
import os

from gatewright.errors import UsageError
from gatewright.gateway.cli.output import confirmation
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.doors.hooks.managed import CLIENTS
from gatewright.gateway.install import managed
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.install.clients.program import this_gatewright


def add_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--managed", action="store_true", help="as root: edit the clients' settings for all users instead"
    )


def install(options: argparse.Namespace) -> int:
    _require_root(options)
    ours = this_gatewright()
    managed.check_program(ours)
    plans = [managed.to_install(client, ours) for client in CLIENTS]
    status = _edit(plans, options)
    if not status and not options.dry_run:
        say(f"Every user has the hooks of {', '.join(plan.place.clients for plan in plans)}.")
        say("For other clients, MCP servers and Gemini's untrusted folders, users run: gatewright install")
    return status


def uninstall(options: argparse.Namespace) -> int:
    _require_root(options)
    return _edit([managed.to_uninstall(client) for client in CLIENTS], options)


def _require_root(options: argparse.Namespace) -> None:
    if os.geteuid() != 0 and not options.dry_run:
        raise UsageError("nothing was changed: --managed edits the whole machine's settings. Run it as root.")


def _edit(plans: list[Plan], options: argparse.Namespace) -> int:
    """It writes no receipt: under sudo, that could leave root's files in a user's log."""
    changing = [plan for plan in plans if plan.changes]
    confirmation.show(changing)
    if options.dry_run:
        say("Dry run: nothing was changed.")
    elif not changing:
        say("Nothing was changed.")
    elif confirmation.is_agreed(changing, options):
        for plan in changing:
            managed.carry_out(plan)
        say(f"{count(sum(plan.changes for plan in changing), 'file')} changed. Restart the clients.")
    else:
        return 1
    for plan in plans:
        if plan.fault:
            say(f"{plan.place.path} is left as it is: {plan.fault}")
    return int(any(plan.fault for plan in plans))
