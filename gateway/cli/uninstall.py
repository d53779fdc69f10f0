"""`gatewright uninstall`: take Gatewright out of the clients' settings."""

import argparse
from contextlib import suppress

from gatewright.gateway.cli import managed_install
from gatewright.gateway.cli.output import confirmation
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.install.clients import hooks, originals, plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files, merged
from gatewright.gateway.install.clients.errors import FileError


def configure(parser: argparse.ArgumentParser) -> None:
    confirmation.add_flags(parser)
    managed_install.add_flag(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    if options.managed:
        return managed_install.uninstall(options)
    # Those on record may be in projects that cannot be found from here.
    found = [(place.path, use) for place in find_settings_files() for use in place.uses]
    done = confirmation.edit(merged([*found, *originals.uses()]), plans.to_uninstall, options)
    if done is None:
        return 1
    for plan in done:
        _report(plan)
        if not (plan.fault or options.dry_run):
            _forget(plan)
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
    left = [server for server in plan.servers if not server.changes]
    by_hand = [server.name for server in left if not server.looks_installed]
    if by_hand:
        say(f"{path} still runs Gatewright for {', '.join(by_hand)}, set up by hand.")
    earlier = _left_from_before(plan)
    if earlier:
        note = short(originals.kept_note(plan.place.path))
        say(f"{path} still runs Gatewright for {', '.join(earlier)}, as before `install`.")
        say(f"  To take that out too, delete {note} and run this again.")


def _left_from_before(plan: plans.Plan) -> list[str]:
    """What stays though it looks like the work of `install`, whose record of it may have been lost."""
    names = [server.name for server in plan.servers if server.looks_installed and not server.changes]
    if any(hooks.programs(plan.new)):
        names.append("its hooks")
    return names


def _forget(plan: plans.Plan) -> None:
    """Removes the file's original, whose secrets are of no more use, and notes whether something stays."""
    note = originals.kept_note(plan.place.path)
    with suppress(OSError):  # a home that cannot be written keeps the original, which tells as much
        if _left_from_before(plan):
            note.touch(mode=0o600)
        else:
            note.unlink()
    try:
        originals.save(plan.place.path, None)
    except FileError as error:
        say(f"{short(plan.place.path)} needs nothing more, but {error}. It may hold keys: delete it.")
