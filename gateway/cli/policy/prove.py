"""`gatewright policy prove`: model-check a policy's invariants."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import known_tools, loading, tools_in_use
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench import counterexamples
from gatewright.policies import Proof, of_layer, prove

MAX_NAMED = 6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", metavar="POLICY", help=loading.HELP)
    parser.add_argument(
        "--tools", type=Path, metavar="FILE", help="a tools/list result (default: all tools in use here)"
    )
    add_json(parser, "print one JSON object for each invariant")
    parser.set_defaults(handler=_prove)


def _prove(options: argparse.Namespace) -> int:
    policy = loading.load(options.policy)
    if not policy.loaded.enforced.invariants:
        raise UsageError(
            "the policy has nothing to prove. Say what must never be allowed, as in:\n"
            "  invariants: [{id: no-leak, never: {effect: [send, fetch], session: secret}}]"
        )
    if options.tools:
        sources = {f"the tools in {options.tools}": known_tools.listed(options.tools, policy)}
        covered = {source: len({call.tool for call in calls}) for source, calls in sources.items()}
    else:
        sources = tools_in_use.by_source(settings.home_path())
        covered = {source: len(calls) for source, calls in sources.items()}
    tools = [call for calls in sources.values() for call in calls]
    if not tools:
        raise UsageError(
            "no tools are in use yet. Run `gatewright install`, use a server once, or give --tools FILE."
        )
    statuses = set()
    for proof in prove(policy, tools, counterexamples.stage):
        statuses.add(proof.status)
        if options.json:
            print(json.dumps(_row(proof) | {"covered": covered}), flush=True)
        else:
            print(*map(visible, _lines(proof)), sep="\n", flush=True)
    if not options.json:
        listed = ", ".join(f"{source} ({count})" for source, count in covered.items())
        print(f"\nCovered: {visible(listed)}.")
        print("A proof holds for sessions of any length, if they use only these, as declared.")
    return 0 if statuses == {"proved"} else 1


def _lines(proof: Proof) -> Iterator[str]:
    yield f"{proof.invariant.id}{of_layer(proof.invariant)}: {proof.status}"
    if found := proof.counterexample:
        yield from (f"  with {each}" for each in counterexamples.describe_session(found.scenario.session))
        last, call = found.played[-1], found.scenario.steps[-1].call
        assert call is not None
        ending = (
            f"{counterexamples.describe_call(call)} is allowed by {', '.join(last.rules) or 'the default'}"
        )
        steps = [*counterexamples.describe_steps(found.scenario, found.played), ending]
        yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
        yield f"  The real gate confirms it. The invariant is at {proof.invariant.where}."
    if proof.reason:
        yield f"  {proof.reason[0].upper()}{proof.reason[1:]}"
    if proof.vacuous:
        yield "  None of these tools can make such a call."
    for rule, tools in proof.asked.items():
        yield f"  A person may be asked, by {rule}: {_some(tools)}"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def _row(proof: Proof) -> dict[str, object]:
    row: dict[str, object] = {"invariant": proof.invariant.id, "status": proof.status}
    if proof.counterexample:
        return row | counterexamples.as_json(proof.counterexample.scenario)
    return row | (
        {"reason": proof.reason} if proof.reason else {"asked": proof.asked, "vacuous": proof.vacuous}
    )
