"""`gatewright policy diff`: what a change to a policy would let through."""

import argparse
import json
from collections.abc import Iterator, Mapping

from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import known_tools, loading
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench import counterexamples
from gatewright.policies import Difference, Played, VerdictChange, compare_policies

_HEADINGS = {"allow": "Newly allowed, for example:", "ask": "No longer refused outright, but asked about:"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file, or a pack's name")
    parser.add_argument("new", metavar="NEW", help="the same")
    add_json(parser, "print one JSON object for each difference")
    parser.set_defaults(handler=_diff)


def _diff(options: argparse.Namespace) -> int:
    old, new = loading.load(options.old), loading.load(options.new)
    difference = compare_policies(old, new, known_tools.pinned(), counterexamples.stage)
    ids = [id for change in difference.changes for id in (*change.old.rules, *change.new.rules)]
    text = lines(difference, new.layers_of(ids) | old.layers_of(ids))
    for line in map(json.dumps, _rows(difference)) if options.json else map(visible, text):
        print(line)
    return 1 if difference.loosens or difference.doubts else 0


def lines(difference: Difference, layers: Mapping[str, str] = {}) -> Iterator[str]:
    """`layers` names the layer of each rule that is not the user's own."""
    for verdict, heading in _HEADINGS.items():
        if changes := [change for change in difference.changes if change.new.verdict == verdict]:
            yield heading
            yield from (line for change in changes for line in _change(change, layers))
            yield ""
    if difference.doubts:
        yield "May allow more:"
        yield from (f"  {doubt}" for doubt in difference.doubts)
    elif not difference.loosens:
        yield "The new policy allows nothing that the old one refused or asked about."


def _change(change: VerdictChange, layers: Mapping[str, str]) -> Iterator[str]:
    *earlier, last = change.scenario.steps
    assert last.call is not None
    yield f"  {counterexamples.describe_call(last.call)}"
    yield from (f"    with {each}" for each in counterexamples.describe_session(change.scenario.session))
    yield from (f"    after a server has sent {counterexamples.describe_content(step)}" for step in earlier)
    yield f"    was {_verdict(change.old, layers)}, is {_verdict(change.new, layers)}"


def _verdict(played: Played, layers: Mapping[str, str]) -> str:
    rules = [f"the {layers[id]}'s {id}" if id in layers else id for id in played.rules]
    return f"{played.verdict} ({', '.join(rules) or 'default'})"


def _rows(difference: Difference) -> Iterator[Mapping[str, object]]:
    for change in difference.changes:
        sides = {"old": change.old, "new": change.new}
        verdicts = {name: {"verdict": side.verdict, "rules": side.rules} for name, side in sides.items()}
        yield {"kind": "example", **verdicts, **counterexamples.as_json(change.scenario)}
    yield from ({"kind": "unknown", "reason": doubt} for doubt in difference.doubts)
