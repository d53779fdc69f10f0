"""Says how each of a client's MCP servers is protected, if it is."""

from collections.abc import Iterator
from typing import NamedTuple

from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.plans import Plan, ServerStatus
from gatewright.gateway.install.coverage import plugins, policy_trial
from gatewright.gateway.install.coverage.files import Files, fix_for, is_missing
from gatewright.gateway.install.coverage.gap import INSTALL


class Server(NamedTuple):
    name: str
    is_protected: bool
    remark: str | None = None  # why not, or else what is less than it could be
    fix: str | None = None
    entry: tuple[object, ...] = ()  # where it is listed, which several clients may read

    def __str__(self) -> str:
        state = "protected" if self.is_protected else "NOT protected"
        if not self.remark:
            return f"{self.name}: {state}"
        return f"{self.name}: {state}{' ' if self.is_protected else ': '}{self.remark}"


def servers_of(files: Files, *, hook_runs: bool, hook_fix: str | None) -> Iterator[Server]:
    """The hook judges any server that is not wrapped. `hook_fix` is the first step to having it run."""
    for plan in files.having("servers", "project"):
        for status in plan.servers:
            yield _listed(files, plan, status, hook_runs)._replace(entry=(plan.place.path, *status.keys))
    for plugin in plugins.servers_of(files.client):
        server = Server(f"{plugin.name} (from {plugin.source})", hook_runs, entry=(files.client, *plugin))
        if hook_runs:
            yield server._replace(remark="by the hook only")
        elif hook_fix:
            yield server._replace(remark="only the hook can guard it", fix=hook_fix)
        else:
            fix = f"Disable {server.name}, or list it as a server of your own, then: {INSTALL}"
            yield server._replace(remark="it cannot be wrapped", fix=fix)


def _listed(files: Files, plan: Plan, status: ServerStatus, hook_runs: bool) -> Server:
    name = status.name
    if all(use.role == "project" for use in plan.place.uses):
        name += f" (in {short(plan.place.path)})"
    if reference := policy_trial.named_in(status.flags):
        policy = policy_trial.trial(reference)
        if isinstance(policy, str):
            return Server(name, False, policy, f"Correct that, or `--policy` in {short(plan.place.path)}.")
        if policy.observes and not is_missing(status.program or ""):
            return Server(name, True, f"by a policy that {policy_trial.OBSERVES}")
    if status.changes and files.is_applied(plan):
        return Server(name, True)
    if status.program:
        return _wrapped(name, plan, status, status.program)
    if status.why_unwrappable:
        if hook_runs:
            return Server(name, True, f"by the hook only: {status.why_unwrappable}")
        fix = f"Change or disable {status.name} in {short(plan.place.path)}, then: {INSTALL}"
        return Server(name, False, status.why_unwrappable, fix)
    if hook_runs:
        return Server(name, True, "by the hook only: it is not wrapped", fix_for(plan))
    return Server(name, False, "it is not wrapped", fix_for(plan))


def _wrapped(name: str, plan: Plan, status: ServerStatus, program: str) -> Server:
    if is_missing(program):
        return Server(name, False, f"it is wrapped by {program}, which is missing", fix_for(plan))
    if status.changes:
        return Server(name, True, f"by an outdated wrapper, which runs {program}", fix_for(plan))
    return Server(name, True)
