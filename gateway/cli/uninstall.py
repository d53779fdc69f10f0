"""`gatewright uninstall`: take Gatewright out of the clients' settings."""

import argparse
import os
from contextlib import suppress

from gatewright.gateway.cli.output import confirmation
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.install.clients import hooks, originals, plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.errors import FileError


def configure(parser: argparse.ArgumentParser) -> None:
    confirmation.add_flags(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    # Those on record may be in projects that cannot be found from here.
    places = {os.path.realpath(place.path): place for place in [*originals.places(), *find_settings_files()]}
    if (done := confirmation.edit(places.values(), plans.to_uninstall, options)) is None:
        return 1
    for plan in done:
        _report(plan)
        if not (plan.fault or plan.changes or options.dry_run):
            with suppress(FileError):
                originals.save(plan.place.path, None)  # its secrets are of no more use
    changed = [plan for plan in done if plan.changes]
    servers = count(sum(server.changes for plan in changed for server in plan.servers), "server")
    if not changed:
        say("Nothing was changed.")
    elif options.dry_run:
        say(f"Dry run: nothing was changed. {servers} would be unwrapped.")
    else:
        say(f"{servers} unwrapped, and {count(len(changed), 'file')} restored. Restart the clients.")
    return int(any(plan.fault for plan in done))


def _report(plan: plans.Plan) -> None:
    path = short(plan.place.path)
    if plan.fault:
        say(f"{path} is left as it is: {plan.fault}")
        return
    left = [server.name for server in plan.servers if not server.changes]
    left += ["its hooks"] * any(hooks.programs(plan.new))
    if left:
        why = "as before `install`. Run this again to take it out" if plan.changes else "set up by hand"
        say(f"{path} still runs Gatewright for {', '.join(left)}, {why}.")
