"""Puts the suggestion together, and checks it against the calls that it was drawn from."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.workbench.history import Recorded, events
from gatewright.gateway.workbench.suggestion.carried import Carried
from gatewright.gateway.workbench.suggestion.examples import tests
from gatewright.gateway.workbench.suggestion.recorded_policies import OtherPolicy, other_policies
from gatewright.gateway.workbench.suggestion.rules import allow_rules, deny_rule
from gatewright.gateway.workbench.suggestion.usage import Usage
from gatewright.policies import Action, Policy, PolicyError, Session, UndecidableError


class Suggestion(NamedTuple):
    text: str  # empty if there was nothing to learn from
    lessons: Usage
    uncovered: int = 0  # the different calls that it was drawn from, and does not allow
    others: Sequence[OtherPolicy] = ()  # that some server last ran under, and that restrict more


def suggest(home: Path, carried: Carried, is_wanted: Callable[[Recorded], bool]) -> Suggestion:
    """Narrows the `carried` policy to what the calls needed. Raises `LogError`."""
    base = _loaded([*carried.lines(carried.default)], home)
    lessons = Usage(base)
    lessons.learn(lambda: events(home), is_wanted)
    if not lessons.calls:
        return Suggestion("", lessons)

    taken = base.loaded.whole.rules.keys()
    if carried.allows_are_safe:
        body = [*carried.lines("deny"), *allow_rules(lessons, taken)]
    else:
        body = [*carried.lines(carried.default), *deny_rule(lessons, taken)]
    lines = [*_preface(lessons), *body]
    policy = _loaded(lines, home)
    uncovered = sum(not _covers(policy, action) for action in lessons.actions.values())
    text = "\n".join([*lines, "tests:", *tests(lessons, policy), ""])
    others = other_policies(base, lessons.policies.values(), home)
    return Suggestion(text, lessons, uncovered, list(others))


def _preface(lessons: Usage) -> Iterator[str]:
    days = (
        f"on {lessons.first}" if lessons.first == lessons.last else f"from {lessons.first} to {lessons.last}"
    )
    count = lessons.calls.total()
    yield f"# Suggested by Gatewright from {count:,} call{'s' * (count != 1)} made {days}."
    yield "# Read it, then try it with `gatewright policy test` and `gatewright policy replay`."


def suggest_from_archive(
    home: Path, other: OtherPolicy, is_wanted: Callable[[Recorded], bool]
) -> Suggestion | None:
    """Narrows a policy whose file is not known. None if it needs files that lay beside it."""
    with tempfile.TemporaryDirectory(prefix="gatewright-suggestion-") as folder:
        file = Path(folder, "recorded.yaml")
        file.write_text(other.text, encoding="utf-8")
        try:
            carried = Carried(str(file), Policy(str(file), home))
        except PolicyError:
            return None
    suggestion = suggest(home, carried, is_wanted)
    return None if folder in suggestion.text else suggestion


def _loaded(lines: Sequence[str], home: Path) -> Policy:
    with tempfile.TemporaryDirectory(prefix="gatewright-suggestion-") as folder:
        (file := Path(folder, "suggestion.yaml")).write_text("\n".join(lines), encoding="utf-8")
        try:
            return Policy(str(file), home)
        except PolicyError as error:
            advice = "Narrow it with --since, --server or --session."
            raise UsageError(f"the log gives a policy that does not load: {error}\n{advice}") from None


def _covers(policy: Policy, action: Action) -> bool:
    """The policy in force may still ask about it, as it did."""
    try:
        decision = policy.decide(action, Session())
    except UndecidableError:
        return False
    lacks_an_allow = None in decision.obstacles and policy.loaded.enforced.default == "deny"
    return decision.verdict != "deny" and not lacks_an_allow
