"""Checks of the clients' settings: whatever `install` would still have to do is a fault."""

import shutil
from collections.abc import Iterator

from gatewright.gateway.install.clients import hooks, plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.discovery import find_settings_files
from gatewright.gateway.install.clients.plans import Plan, ServerStatus
from gatewright.gateway.install.clients.program import this_gatewright
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.gateway.install.doctor.note import Note, fault, info, ok

_INSTALL = "gatewright install"


def hook_entries() -> Iterator[Note]:
    ours = this_gatewright()
    if not (places := list(filter(plans.hook_names, find_settings_files()))):
        yield info("no client that runs hooks was found")
    for plan in (plans.to_install(place, ours) for place in places):
        programs = list(hooks.programs(plan.old))
        if gone := next(filter(_is_missing, programs), None):
            yield fault(f"{_where(plan)}: the hook runs {gone}, which is missing", _fix(plan))
        elif not programs or _lacks_hooks(plan, programs[0]):
            yield fault(f"{_where(plan)}: built-in tools are not protected", _fix(plan))
        elif switch := hooks.switched_off(plan.old):
            yield fault(f"{_where(plan)}: hooks are switched off", f"Remove `{switch}` from that file.")
        else:
            yield ok(f"{_where(plan)}: the hooks are in place")


def servers() -> Iterator[Note]:
    ours, total, protected = this_gatewright(), 0, 0
    for place in find_settings_files():
        plan = plans.to_install(place, ours)
        if plan.fault and not plan.servers and any(use.role != "hooks" for use in place.uses):
            yield fault(f"{_where(plan)}: its servers are unknown", _fix(plan))
        for server in plan.servers:
            note = _server_note(plan, server)
            total, protected = total + 1, protected + (note is None or note.status != "fault")
            yield from [note] if note else []
    yield (ok if protected == total else info)(f"{protected} of {total} protected")


def _server_note(plan: Plan, server: ServerStatus) -> Note | None:
    name = f"{_where(plan)}: {server.name}"
    if server.why_unwrappable and not server.program:
        return fault(
            f"{name} is not protected: {server.why_unwrappable}", "Change or disable it, then: " + _INSTALL
        )
    if not server.program:
        return fault(f"{name} is not protected", _fix(plan))
    if _is_missing(server.program):
        return fault(f"{name} is wrapped by {server.program}, which is missing", _fix(plan))
    return info(f"{name} is wrapped by another copy, {server.program}", _INSTALL) if server.changes else None


def _lacks_hooks(plan: Plan, program: str) -> bool:
    """Asked for the copy of Gatewright that the hooks run, which need not be this one."""
    return plan.adds_hooks and plans.to_install(plan.place, Gatewright(program)).adds_hooks


def _is_missing(program: str) -> bool:
    return "$" not in program and not shutil.which(program)


def _where(plan: Plan) -> str:
    return f"{plan.place.clients}, {short(plan.place.path)}"


def _fix(plan: Plan) -> str:
    return f"Correct the file ({plan.fault}), then: {_INSTALL}" if plan.fault else _INSTALL
