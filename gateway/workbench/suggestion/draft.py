"""Puts the suggestion together, and checks it against the calls that it was drawn from."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.workbench.history import Recorded, events
from gatewright.gateway.workbench.suggestion.examples import tests
from gatewright.gateway.workbench.suggestion.flow_style import of_node
from gatewright.gateway.workbench.suggestion.rules import rules
from gatewright.gateway.workbench.suggestion.usage import Usage
from gatewright.policies import (
    Action,
    Node,
    Policy,
    PolicyError,
    Session,
    Sources,
    UndecidableError,
    locate_policy,
    parse_yaml,
    yaml_scalar,
)

_HEAD = ("version: 1", "extends: balanced  # its protections stay, and beat every allow below")


class Suggestion(NamedTuple):
    text: str  # empty if there was nothing to learn from
    lessons: Usage
    uncovered: int = 0  # the different calls that it was drawn from, and does not allow


def suggest(home: Path, reference: str, is_wanted: Callable[[Recorded], bool]) -> Suggestion:
    """`reference` names the policy, known to load, whose `tools:` are carried over. Raises `LogError`."""
    declarations = [
        f"  {yaml_scalar(name)}: {of_node(node)}" for name, node in _declarations(reference).items()
    ]
    tools = ["tools:", *declarations, ""] if declarations else []
    lessons = Usage(_loaded([*_HEAD, *tools], home))
    lessons.learn(lambda: events(home), is_wanted)
    if not lessons.calls:
        return Suggestion("", lessons)
    lines = [*_preface(lessons), *_HEAD, "default: deny", "", *tools, "rules:", *rules(lessons)]
    policy = _loaded(lines, home)
    uncovered = sum(not _covers(policy, action) for action in lessons.actions.values())
    return Suggestion("\n".join([*lines, "tests:", *tests(lessons, policy), ""]), lessons, uncovered)


def _preface(lessons: Usage) -> Iterator[str]:
    days = (
        f"on {lessons.first}" if lessons.first == lessons.last else f"from {lessons.first} to {lessons.last}"
    )
    count = lessons.calls.total()
    yield f"# Suggested by Gatewright from {count:,} call{'s' * (count != 1)} made {days}."
    yield "# Read it, then try it with `gatewright policy test` and `gatewright policy replay`."


def _declarations(reference: str) -> dict[str, Node]:
    """Those of a file and of all that it extends. An heir's own come first."""
    found: dict[str, Node] = {}
    path: Path | None = locate_policy(reference, Path())
    while path is not None:
        fields = parse_yaml(Sources().text(path), path).mapping("the policy")
        for name, node in fields["tools"].mapping("tools").items() if "tools" in fields else ():
            found.setdefault(name, node)
        path = locate_policy(fields["extends"].text("extends"), path.parent) if "extends" in fields else None
    return found


def _loaded(lines: Sequence[str], home: Path) -> Policy:
    with tempfile.TemporaryDirectory(prefix="gatewright-suggestion-") as folder:
        (file := Path(folder, "suggestion.yaml")).write_text("\n".join(lines), encoding="utf-8")
        try:
            return Policy(str(file), home)
        except PolicyError as error:
            advice = "Narrow it with --since, --server or --session."
            raise UsageError(f"the log gives a policy that does not load: {error}\n{advice}") from None


def _covers(policy: Policy, action: Action) -> bool:
    """`balanced` may still ask about it, as it did."""
    try:
        decision = policy.decide(action, Session())
    except UndecidableError:
        return False
    return decision.verdict != "deny" and None not in decision.obstacles
