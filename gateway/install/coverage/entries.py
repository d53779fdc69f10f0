"""Checks that a client's own files hold our hook, in a form that the client will run."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from gatewright.gateway.doors.hooks import DECIDING_SECONDS
from gatewright.gateway.install.clients import codex_trust, hooks, plans
from gatewright.gateway.install.clients.diffs import short
from gatewright.gateway.install.clients.document import Table, table_at
from gatewright.gateway.install.clients.plans import Plan
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.gateway.install.coverage import policy_trial
from gatewright.gateway.install.coverage.files import Files, fix_for, is_missing
from gatewright.gateway.install.coverage.gap import Gap
from gatewright.gateway.install.coverage.switches.common import BEFORE_TOOL

# These drop every hook in a file that has a comment or a trailing comma. Only the first allows a BOM.
_STRICT_JSON = {"claude-code": "utf-8-sig", "codex": "utf-8", "copilot": "utf-8"}
_EVERY_TOOL = (None, "", "*", ".*")
_SILENCER = re.compile(r"(?<!2)&?> ?/dev/null|\s&\s*$")  # a refusal is written to stdout


def not_installed(files: Files, plan: Plan) -> Gap | None:
    """What `install` has yet to do in a hook file."""
    file = short(plan.place.path)
    programs = list(hooks.programs(files.settings(plan)))
    for program in filter(is_missing, programs):
        return Gap(f"the hook runs {program}, which is missing", fix_for(plan))
    if not programs:
        return Gap(f"the hook is not in {file}", fix_for(plan))
    if _lacks_hooks(files, plan, programs[0]):
        return Gap(f"the hook in {file} is incomplete or disabled", fix_for(plan))
    return None


def not_run(files: Files, plan: Plan) -> Iterator[Gap]:
    """Why the client would pass over the hook that is in this file."""
    yield from _not_strict_json(files, plan)
    yield from _weakened(files.settings(plan), short(plan.place.path))
    yield from _failing_policies(files.settings(plan), short(plan.place.path))
    folder = plan.place.path.parent
    for config in files.having("trust"):
        if os.path.realpath(config.place.path) == os.path.realpath(folder / "config.toml"):
            yield from _untrusted(files, plan, config)
    program = next(hooks.programs(files.settings(plan)))
    for part in files.having("extension"):
        if part.place.path.is_relative_to(folder) and (part.fault or _lacks_hooks(files, part, program)):
            cause = "the hook is dropped, since our extension is missing or out of date"
            yield Gap(cause, fix_for(part), "in a folder that it does not trust")


def _lacks_hooks(files: Files, plan: Plan, program: str) -> bool:
    """Asked for the copy of Gatewright that the hooks run, which need not be this one."""
    if files.is_applied(plan) or not plan.adds_hooks:
        return False
    return plans.to_install(plan.place, Gatewright(program)).adds_hooks


def _not_strict_json(files: Files, plan: Plan) -> Iterator[Gap]:
    if files.client not in _STRICT_JSON:
        return
    try:
        json.loads(files.content(plan).decode(_STRICT_JSON[files.client]))
    except ValueError:
        file = short(plan.place.path)
        fix = f"Save {file} as UTF-8 with no byte order mark, comments or trailing commas."
        yield Gap(f"it ignores {file}, which is not plain JSON", fix)


def _weakened(settings: Table, file: str) -> Iterator[Gap]:
    """`install` keeps the options that a person has added to our entry."""
    for event in BEFORE_TOOL:
        listed = table_at(settings, ["hooks"]).get(event)
        if not isinstance(listed, list):
            continue
        limits = [
            _limit(event, entry, hook)
            for entry in listed
            for _, hook in hooks.our_hooks({"hooks": {event: [entry]}})
        ]
        if limits and all(limits):
            fix = f"Remove `{limits[0]}` from Gatewright's {event} entry in {file}."
            yield Gap(f"`{limits[0]}` lets calls past the hook", fix)


def _failing_policies(settings: Table, file: str) -> Iterator[Gap]:
    references = set()
    for _, hook in hooks.our_hooks(settings):
        with suppress(ValueError):
            references.add(policy_trial.named_in(shlex.split(hook["command"])))
    for reference in sorted(filter(None, references)):
        if isinstance(cause := policy_trial.trial(reference), str):
            yield Gap(cause, f"Correct that, or `--policy` in {file}.")


def _limit(event: str, entry: Table, hook: Table) -> str | None:
    if entry.get("matcher") not in _EVERY_TOOL:
        return "matcher"
    for key in ("if", "async", "asyncRewake"):
        if hook.get(key):
            return key
    silencer = _SILENCER.search(hook["command"])
    if silencer:
        return silencer[0].strip()
    if hook.get("onFailure") == "block" or hook.get("failClosed"):
        return None
    # Other clients run the tool when they tire of waiting. Gemini CLI counts in milliseconds.
    shortest = DECIDING_SECONDS * 1000 if event == "BeforeTool" else DECIDING_SECONDS
    for key in ("timeout", "timeoutSec"):
        if isinstance(hook.get(key), int | float) and hook[key] <= shortest:
            return key
    return None


def _untrusted(files: Files, plan: Plan, config: Plan) -> Iterator[Gap]:
    if not codex_trust.untrusted(files.settings(config), plan.place.path, files.settings(plan)):
        return
    fix = fix_for(config)
    if not config.fault and codex_trust.untrusted(config.new, plan.place.path, plan.new):
        # `install` trusts no command that it did not write.
        fix = "Start Codex, open /hooks, and trust Gatewright's."
    yield Gap("it skips the hook, which is not marked as trusted", fix)
