"""Puts the suggestion together, and checks it against the calls that it was drawn from."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatewright.errors import UsageError
from gatewright.gateway.gate.archive import archive_path
from gatewright.gateway.workbench.history import Recorded, events
from gatewright.gateway.workbench.suggestion.carried import Carried
from gatewright.gateway.workbench.suggestion.examples import tests
from gatewright.gateway.workbench.suggestion.rules import allow_rules, deny_rule
from gatewright.gateway.workbench.suggestion.usage import Usage
from gatewright.policies import RESERVED, Action, Document, Policy, PolicyError, Session, UndecidableError


class Suggestion(NamedTuple):
    text: str  # empty if there was nothing to learn from
    lessons: Usage
    uncovered: int = 0  # the different calls that it was drawn from, and does not allow
    missing: Sequence[str] = ()  # rules and limits of another policy, under which calls were last made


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
    return Suggestion(text, lessons, uncovered, _missing(base, lessons.policies.values(), home))


def _preface(lessons: Usage) -> Iterator[str]:
    days = (
        f"on {lessons.first}" if lessons.first == lessons.last else f"from {lessons.first} to {lessons.last}"
    )
    count = lessons.calls.total()
    yield f"# Suggested by Gatewright from {count:,} call{'s' * (count != 1)} made {days}."
    yield "# Read it, then try it with `gatewright policy test` and `gatewright policy replay`."


def _missing(policy: Policy, digests: Collection[str], home: Path) -> list[str]:
    ids: set[str] = set()
    for digest in set(digests):
        with suppress(OSError, ValueError, msgspec.MsgspecError):  # `audit verify` reports a damaged archive
            document = msgspec.json.decode(archive_path(home, digest).read_bytes(), type=Document)
            ids.update(id for id, rule in document.rules.items() if rule.verdict != "allow")
            ids.update(document.limits)
    rulebook = policy.loaded.whole
    return sorted(id for id in ids - {*rulebook.rules, *rulebook.limits} if not id.startswith(RESERVED))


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
