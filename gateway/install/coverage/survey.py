"""Lists the agents on this machine, each with what is protected and what is not."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from gatewright.gateway.doors.hooks.heard import last_heard
from gatewright.gateway.install import managed
from gatewright.gateway.install.clients import hooks, originals
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.known_clients import CLIENTS
from gatewright.gateway.install.clients.plans import Plan, to_install
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.gateway.install.coverage import entries, history, other_agents
from gatewright.gateway.install.coverage.files import Files, fix_for
from gatewright.gateway.install.coverage.gap import INSTALL, Gap
from gatewright.gateway.install.coverage.layers import Layers
from gatewright.gateway.install.coverage.servers import Server, servers_of
from gatewright.gateway.install.coverage.switches import switched_off
from gatewright.gateway.system.settings import home_path

# A client may log a prompt only once all of its hooks have answered.
_LOGGING_DELAY_SECONDS = 60


@dataclass
class Agent:
    name: str
    is_present: bool = True  # or else only a project has a file for it
    has_hook: bool = False  # Gatewright has one for it
    has_started: bool = True
    gaps: list[Gap] = field(default_factory=list)
    last_heard: float | None = None
    servers: list[Server] = field(default_factory=list)
    unknown_servers: list[Gap] = field(default_factory=list)  # for each file that could not be read

    @property
    def hook_runs(self) -> bool:
        return self.has_hook and not self.gaps

    @property
    def is_protected(self) -> bool:
        return self.hook_runs and all(server.is_protected for server in self.servers)


def survey(plans: list[Plan], *, applied: bool) -> list[Agent]:
    """`plans` are those of `install`. Unless they count as `applied`, the files are taken as they are."""
    planned = {os.path.realpath(plan.place.path): plan.new for plan in plans if applied and plan.changes}
    layers = Layers(planned)
    present = {use.client for plan in plans for use in plan.place.uses if use.role != "project"}
    present.update(other_agents.supported())
    unclaimed = [plan for plan in plans if present.isdisjoint(use.client for use in plan.place.uses)]
    return [
        *(_client(Files(key, plans, applied=applied), layers) for key in CLIENTS if key in present),
        *(_project_file(Files(plan.place.uses[0].client, [plan], applied=applied)) for plan in unclaimed),
        *map(Agent, other_agents.unsupported()),
    ]


def as_they_are() -> list[Agent]:
    ours = this_gatewright()
    return survey([to_install(place, ours) for place in find_settings_files()], applied=False)


def count_servers(agents: list[Agent]) -> tuple[int, int]:
    """How many are protected, and of how many. One that several clients read counts once."""
    servers = [server for agent in agents for server in agent.servers]
    listed = {server.entry for server in servers}
    exposed = {server.entry for server in servers if not server.is_protected}
    return len(listed - exposed), len(listed)


def _client(files: Files, layers: Layers) -> Agent:
    client = CLIENTS[files.client]
    agent = Agent(client.name, has_hook=client.hook is not None)
    if client.hook and files.having("hooks"):
        agent.last_heard = last_heard(home_path(), client.hook)
        agent.gaps = list(dict.fromkeys(_gaps(files, layers, agent)))
    elif client.hook:
        agent.has_started = False
        agent.gaps = [Gap("it has no settings here yet", f"Start {client.name} once, then: {INSTALL}")]
    _add_servers(agent, files)
    return agent


def _project_file(files: Files) -> Agent:
    agent = Agent(CLIENTS[files.client].name, is_present=False)
    _add_servers(agent, files)
    return agent


def _add_servers(agent: Agent, files: Files) -> None:
    hook_fix = agent.gaps[0].fix if agent.gaps else None
    agent.servers = list(servers_of(files, hook_runs=agent.hook_runs, hook_fix=hook_fix))
    for plan in files.having("servers", "project"):
        if plan.fault and not plan.servers:
            agent.unknown_servers.append(
                Gap(f"the servers in {short(plan.place.path)} are unknown", fix_for(plan))
            )


def _gaps(files: Files, layers: Layers, agent: Agent) -> Iterator[Gap]:
    is_installed = True
    for plan in files.having("hooks"):
        gap = entries.not_installed(files, plan)
        if gap:
            is_installed = False
            # Gemini CLI drops an administrator's hooks in a folder that it does not trust.
            if files.client == "gemini" or not managed.covers(files.client):
                yield gap
        else:
            yield from entries.not_run(files, plan)
        if plan.old or not plan.fault:
            yield from switched_off(files.client, plan.place.path, layers)
    if is_installed:
        yield from _ran_without_hook(files, agent)


def _ran_without_hook(files: Files, agent: Agent) -> Iterator[Gap]:
    """Catches what the settings do not show, such as a flag, or a client that was never restarted."""
    setup = files.having("hooks", "trust", "extension")
    if any(plan.changes and plan.adds_hooks and files.is_applied(plan) for plan in setup):
        return
    since = max(_set_up_at(files), (agent.last_heard or 0) + _LOGGING_DELAY_SECONDS)
    prompted = history.last_prompt(files.client, after=since)
    if prompted:
        cause = f"it ran without the hook on {datetime.fromtimestamp(prompted):%Y-%m-%d at %H:%M}"
        fix = (
            f"Restart {agent.name} and give it a prompt. If this stays, look for an error in its settings, "
            "a flag that skips hooks, or another GATEWRIGHT_HOME."
        )
        yield Gap(cause, fix)


def _set_up_at(files: Files) -> float:
    """When the hook was installed, or its program upgraded: release 0.1 kept no note of hearing a client."""
    times = [originals.saved_at(plan.place.path) for plan in files.having("trust", "extension")]
    for plan in files.having("hooks"):
        times.append(originals.saved_at(plan.place.path) or os.path.getmtime(plan.place.path))
        programs = filter(None, map(shutil.which, hooks.programs(files.settings(plan))))
        times += map(os.path.getmtime, programs)
    return max(filter(None, times))
