"""Checks of the agents on this machine. One that we have no hook for is named, but is no fault."""

from collections.abc import Iterator
from datetime import datetime

from gatewright.gateway.install.coverage.gap import INSTALL
from gatewright.gateway.install.coverage.survey import Agent, as_they_are, count_servers
from gatewright.gateway.install.doctor.note import Note, fault, info, ok


def hook_entries() -> Iterator[Note]:
    agents = [agent for agent in as_they_are() if agent.is_present]
    for agent in agents:
        if agent.has_hook:
            yield from _hook_notes(agent)
    others = [agent.name for agent in agents if not agent.has_hook]
    if others:
        yield info(f"Gatewright has no hook for {', '.join(others)}: built-in tools are NOT protected")
    if not agents:
        yield info("no client that runs hooks was found")


def servers() -> Iterator[Note]:
    agents = as_they_are()
    for agent in agents:
        yield from (fault(f"{agent.name}: {gap}", gap.fix) for gap in agent.unknown_servers)
        for server in agent.servers:
            if not server.is_protected:
                yield fault(f"{agent.name}: {server}", server.fix or INSTALL)
            elif server.remark:
                yield info(f"{agent.name}: {server}", server.fix)
    protected, total = count_servers(agents)
    yield (ok if protected == total else info)(f"{protected} of {total} protected")


def _hook_notes(agent: Agent) -> Iterator[Note]:
    note = fault if agent.has_started else info
    for gap in agent.gaps:
        yield note(f"{agent.name} is NOT protected: {gap}", gap.fix)
    heard = "has not been heard from yet"
    if agent.last_heard:
        heard = f"was last heard from on {datetime.fromtimestamp(agent.last_heard):%Y-%m-%d at %H:%M}"
    if agent.hook_runs:
        yield ok(f"{agent.name}: the hook is on, and {heard}")
    elif agent.last_heard:
        yield info(f"{agent.name}: the hook {heard}")
