"""Finds the rules that make no difference to any call."""

import contextlib
import time
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.analysis.search import Search
from gatewright.policies.analysis.space import Space
from gatewright.policies.analysis.tools import every_tool
from gatewright.policies.analysis.views import View
from gatewright.policies.language.rules import Rule
from gatewright.policies.language.sources import SHIPPED
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.policy import Policy

IDLE_SEARCH_SECONDS = 10
MAX_IDLE_RULES = 300

_GOALS = """
fires(R) :- it'_hit(R, _).
fires(R) :- it'_covers(R, _).
decides(R) :- it'_because(R).

% Without it, the verdict would be another.
several(V) :- V = (deny; ask), 2 { it'_says(V, R) }.
fallback(allow) :- it'_says(allow, _).
fallback(allow) :- not governed.
fallback(V) :- it'_default(V), governed, not it'_says(allow, _).
needed(R) :- it'_says(deny, R), not several(deny), it'_says(ask, _).
needed(R) :- it'_says(deny, R), not several(deny), not fallback(deny).
needed(R) :- verdict(it, ask), it'_says(ask, R), not several(ask), not fallback(ask).
shared(P) :- part(P, _), 2 { it'_covers(R, P) }.
needed(R) :- verdict(it, allow), governed, not it'_default(allow), it'_covers(R, P), not shared(P).

#show needed/1.
"""


class Idle(Struct, frozen=True):
    rule: Rule
    kind: Literal["dead", "shadowed", "redundant", "unexamined"]
    others: tuple[str, ...] = ()  # that decide one of its calls; with none, the default does


def idle_rules(policy: Policy) -> Iterator[Idle]:
    """Among the rules that the user wrote. Each is judged with all the others in place."""
    book = policy.loaded.whole
    pending = [r for r in book.rules.values() if r.where and not r.where.startswith(str(SHIPPED / "packs"))]
    if pending and len(book.rules) <= MAX_IDLE_RULES:
        view = View("it", book)
        with contextlib.suppress(TooIntricateError):
            space = Space([view], every_tool(book, book), spells_out_past=True)
            search = Search(space, _GOALS, time.monotonic() + IDLE_SEARCH_SECONDS)
            while pending and not space.doubts:
                if idle := _examine(search, pending[0], view):
                    yield idle
                pending.pop(0)
    yield from (Idle(rule, "unexamined") for rule in pending)


def _examine(search: Search, rule: Rule, view: View) -> Idle | None:
    id = asp_string(rule.id)
    if search.find(f"needed({id})"):
        return None
    if not (firing := search.find(f"fires({id})")):
        return Idle(rule, "dead")
    if view.reads_verdicts:  # the ASP rules may make something of it
        return None
    deciding = search.find(f"decides({id})")
    others = tuple(other for other in (deciding or firing).because("it") if other != rule.id)
    # The call that was found may also touch the gateway's controls, by chance.
    written = tuple(other for other in others if not other.startswith("gatewright/"))
    return Idle(rule, "redundant" if deciding else "shadowed", written or others)
