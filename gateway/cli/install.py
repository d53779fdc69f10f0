"""`gatewright install`: wrap the servers of every client on this machine, and add hooks."""

import argparse
from collections.abc import Iterator

from gatewright.gateway.cli import managed_install
from gatewright.gateway.cli.output import confirmation
from gatewright.gateway.cli.output.printing import count, say
from gatewright.gateway.install.clients import plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.gateway.install.coverage.files import fix_for
from gatewright.gateway.install.coverage.survey import Agent, count_servers, survey


def configure(parser: argparse.ArgumentParser) -> None:
    confirmation.add_flags(parser)
    managed_install.add_flag(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    if options.managed:
        return managed_install.install(options)
    ours = this_gatewright()
    done = confirmation.edit(find_settings_files(), lambda place: plans.to_install(place, ours), options)
    if done is None:
        return 1
    agents = survey(done, applied=True)
    if not agents:
        say(f"No client was found. These are known: {', '.join(each.name for each in CLIENTS.values())}.")
        say("In any other, put `gatewright run --` before each server's command.")
        return 0
    for line in [*_report(agents), *_file_remarks(done), "", *_score(agents, done, options.dry_run)]:
        say(line)
    steps = list(dict.fromkeys(_fixes(agents, done)))
    if not options.dry_run:
        steps += _last_steps(agents, done, ours.home)
    if steps:
        print("\nLeft to do:")
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")
    return int(any(plan.fault for plan in done))


def _report(agents: list[Agent]) -> Iterator[str]:
    named_only = [agent for agent in agents if not (agent.has_hook or agent.servers or agent.unknown_servers)]
    for agent in agents:
        if agent in named_only:
            continue
        yield agent.name
        if agent.hook_runs:
            yield "  built-in tools: protected"
        elif agent.is_present and not agent.has_hook:
            yield "  built-in tools: NOT protected: Gatewright has no hook for this client"
        yield from (f"  built-in tools: NOT protected: {gap}" for gap in agent.gaps)
        yield from (f"  {each}" for each in [*agent.servers, *agent.unknown_servers])
    if named_only:
        yield ", ".join(agent.name for agent in named_only)
        yield "  NOT protected: Gatewright has no hook there. For MCP servers, see `gatewright run -h`"


def _file_remarks(done: list[Plan]) -> Iterator[str]:
    for plan in done:
        if plan.fault:
            yield f"{short(plan.place.path)} is left as it is: {plan.fault}"
        elif plan.before is not None and not plan.before.strip():
            yield f"{short(plan.place.path)} was empty."


def _score(agents: list[Agent], done: list[Plan], dry_run: bool) -> Iterator[str]:
    present = sum(agent.is_present for agent in agents)
    protected, total = count_servers(agents)
    score = f"{sum(agent.is_protected for agent in agents)} of {count(present, 'agent')}"
    if total:
        score += f" and {protected} of {count(total, 'server')}"
    yield f"Dry run: nothing was changed. {score} would be protected." if dry_run else f"{score} protected."
    faults = sum(plan.fault is not None for plan in done)
    if faults:
        yield f"{count(faults, 'file')} could not be used, and may hold more."
    if not dry_run and any(plan.changes for plan in done):
        yield "`gatewright uninstall` undoes this."


def _fixes(agents: list[Agent], done: list[Plan]) -> Iterator[str]:
    yield from (fix_for(plan) for plan in done if plan.fault)
    for agent in agents:
        yield from (gap.fix for gap in agent.gaps)
        yield from (server.fix for server in agent.servers if server.fix)


def _last_steps(agents: list[Agent], done: list[Plan], home: str | None) -> Iterator[str]:
    edited = {CLIENTS[use.client].name for plan in done if plan.changes for use in plan.place.uses}
    changed = [agent.name for agent in agents if agent.is_present and agent.name in edited]
    if not changed:
        return
    if home:
        yield f"Set GATEWRIGHT_HOME={home} where your clients start too, or they will not use it."
    yield f"Restart {', '.join(changed)}. A session that is already open is not protected."
    if CLIENTS["codex"].name in changed:
        yield "If Codex's background server is running: codex app-server daemon restart"
    yield "After a first prompt, check that each hook was heard from: gatewright doctor"
