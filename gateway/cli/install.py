"""`gatewright install`: wrap the servers of every client on this machine, and add hooks."""

import argparse
from collections.abc import Iterator

from gatewright.gateway.cli.output import confirmation
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.doors.hooks import registration
from gatewright.gateway.install.clients import hooks, plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.install.clients.plans import Plan, ServerStatus
from gatewright.gateway.install.clients.program import this_gatewright


def configure(parser: argparse.ArgumentParser) -> None:
    confirmation.add_flags(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    ours = this_gatewright()
    if not (places := find_settings_files()):
        say(f"No client was found. These are known: {', '.join(each.name for each in CLIENTS.values())}.")
        say("In any other, put `gatewright run --` before each server's command.")
        return 0
    done = confirmation.edit(places, lambda place: plans.to_install(place, ours), options)
    if done is None:
        return 1
    for plan in done:
        say(f"{plan.place.clients}: {short(plan.place.path)}")
        for line in list(_report(plan)) or ["no servers"]:
            say(f"  {line}")
    print()
    for line in _summary(done, options.dry_run, ours.home):
        say(line)
    return int(any(plan.fault for plan in done))


def _report(plan: Plan) -> Iterator[str]:
    if plan.fault:
        yield f"left as it is: {plan.fault}"
    elif not plan.old:
        yield "the file was missing" if plan.before is None else "the file was empty"
    for server in plan.servers:
        reason = _why_unprotected(plan, server)
        yield f"{server.name}: NOT protected: {reason}" if reason else f"{server.name}: protected"
    if not plan.fault and plans.hook_names(plan.place):
        switch = hooks.switched_off(plan.new)
        yield f"built-in tools: NOT protected: see `{switch}`" if switch else "built-in tools: protected"
        if plan.adds_hooks:
            yield from filter(None, map(registration.NOTES.get, plans.hook_names(plan.place)))


def _why_unprotected(plan: Plan, server: ServerStatus) -> str | None:
    return server.why_unwrappable or ("the file was not changed" if plan.fault and server.changes else None)


def _summary(done: list[Plan], dry_run: bool, home: str | None) -> Iterator[str]:
    reasons = [_why_unprotected(plan, server) for plan in done for server in plan.servers]
    score = f"{reasons.count(None)} of {count(len(reasons), 'server')}"
    yield f"Dry run: nothing was changed. {score} would be protected." if dry_run else f"{score} protected."
    if faults := sum(plan.fault is not None for plan in done):
        yield f"{count(faults, 'file')} could not be used, and may hold more."
    if not dry_run and any(plan.changes for plan in done):
        if home:
            yield "GATEWRIGHT_HOME is set here. Set it where your clients start too, or they will not use it."
        yield "Restart the clients. `gatewright doctor` checks this, and `gatewright uninstall` undoes it."
