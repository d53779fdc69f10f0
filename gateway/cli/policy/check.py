"""`gatewright policy check`: a policy's first mistake, or else the lines in it that do nothing."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import NamedTuple

from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import known_tools, loading
from gatewright.gateway.gate.live_policy import default_reference
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.policies import (
    IDLE_SEARCH_SECONDS,
    MAX_IDLE_RULES,
    Idle,
    Policy,
    PolicyError,
    Sources,
    idle_rules,
    read_tests,
    stray_names,
)

_COUNTS = "rules: {rules}, declared tools: {tools}, ASP files: {asp}, Rego: {rego}, default: {default}"
_UNEXAMINED = (
    f"That stops at {MAX_IDLE_RULES} rules or {IDLE_SEARCH_SECONDS} s, or where the ASP rules are too free"
)


class _Warning(NamedTuple):
    kind: str
    name: str  # of the rule or the tool
    where: str
    message: str


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", metavar="POLICY", help=loading.HELP)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
    add_json(parser, "report as one JSON object")
    parser.set_defaults(handler=_check)


def _check(options: argparse.Namespace) -> int:
    home = settings.home_path()
    reference = options.policy or default_reference(home)
    sources = Sources()
    try:
        policy = loading.load_from(reference, sources)
        read_tests(policy.loaded.tests)
    except PolicyError as error:
        if options.json:
            print(json.dumps({"policy": reference, "ok": False, "error": str(error)}))
        else:
            print(*map(visible, str(error).split("\n")), sep="\n", file=sys.stderr)
        return 1 if sources.found_any else 2
    summary, idle = policy.summary(), list(idle_rules(policy))
    warnings = [
        *(_Warning("ignored", "", where, message) for where, message in policy.ignored),
        *(_about(each) for each in idle if each.kind != "unexamined"),
        *_strays(policy),
    ]
    unexamined = sum(each.kind == "unexamined" for each in idle)
    if options.json:
        found = {"warnings": [warning._asdict() for warning in warnings], "unexamined": unexamined}
        layers = [{"name": name, "file": str(path)} for name, path in policy.layers]
        print(json.dumps({"policy": reference, "ok": True, **summary, **found, "layers": layers}))
    else:
        for warning in warnings:
            print(visible(f"{warning.where}: {warning.message}"))
        state = f"loads, with {count(len(warnings), 'warning')}" if warnings else "is fine"
        observes = ", and only observes" if summary["observing"] else ""
        print(f"{visible(reference)} {state}{observes} ({_COUNTS.format_map(summary)})")
        for name, path in policy.layers:
            print(visible(f"  with the {name}'s layer, {path}"))
        if unexamined:
            print(f"{unexamined:,} rules were not compared with the others. {_UNEXAMINED}.")
    return 1 if policy.broken_layers or (warnings and options.strict) else 0


def _about(idle: Idle) -> _Warning:
    others = ", ".join(idle.others) or "the default"
    problem = {
        "dead": "can never fire: no call matches it and escapes its `unless` and exceptions",
        "shadowed": f"is shadowed: wherever it matches, a stricter verdict wins, such as that of {others}",
        "redundant": f"is redundant: without it every verdict is the same, as {others} would give it",
    }
    return _Warning(
        idle.kind, idle.rule.id, idle.rule.where, f"the rule {idle.rule.id} {problem[idle.kind]}."
    )


def _strays(policy: Policy) -> Iterator[_Warning]:
    """Before any server has been used, no name could match."""
    if tools := known_tools.pinned():
        for name, where, hint in stray_names(policy.file, tools):
            yield _Warning("unpinned", name, where, f"{name} matches no pinned tool. {hint}".strip())
