"""Model-checks a policy's invariants over a list of tools, for sessions of any length."""

import collections
import functools
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.analysis.counterexample import Counterexample, CounterexampleSearch
from gatewright.policies.analysis.drafts import declaration_of
from gatewright.policies.analysis.lemmas import teach
from gatewright.policies.analysis.outlines import outline
from gatewright.policies.analysis.scenario import Stage
from gatewright.policies.analysis.search import Instance, Search
from gatewright.policies.analysis.sessions import Move, walk
from gatewright.policies.analysis.shapes import Shape
from gatewright.policies.analysis.sorts import example
from gatewright.policies.analysis.space import Candidate, Space
from gatewright.policies.analysis.tools import UNNAMED
from gatewright.policies.analysis.views import View
from gatewright.policies.analysis.vocabulary import Vocabulary
from gatewright.policies.call import Call
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.matching.comparisons import Above, Comparison
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.policy import Policy

SECONDS = 60

GOALS = "broken(R) :- never'_hit(R, P), not guessed(P)."
_MAYBE_PRIVATE = "private?"


class Proof(Struct, frozen=True):
    invariant: Rule
    status: Literal["proved", "counterexample", "unknown"]
    counterexample: Counterexample | None = None
    reason: str = ""  # why it is unknown
    asked: dict[str, list[str]] = {}  # by rule, the tools for which only a person stands in the way
    vacuous: bool = False  # no call of these tools would break it, whatever the rules said


def prove(policy: Policy, tools: Sequence[Call], stage: Stage) -> Iterator[Proof]:
    prover = _Prover(policy, tools, stage)
    for invariant in policy.loaded.enforced.invariants.values():
        try:
            yield prover.prove(invariant)
        except TooIntricateError:
            reason = (
                f"there is too much to search in {SECONDS} s. Try fewer tools, or fewer rules with `did`."
            )
            yield Proof(invariant, "unknown", reason=reason)


class _Prover:
    def __init__(self, policy: Policy, tools: Sequence[Call], stage: Stage) -> None:
        self._policy, self._stage, self._deadline = policy, stage, time.monotonic() + SECONDS
        self._rulebook = rulebook = policy.loaded.enforced
        self._tools = [*tools, *_other_methods(rulebook, tools)]
        promises = Rulebook(default="allow", rules=rulebook.invariants)
        self._views = [View("policy", _with_ceilings(rulebook), every_reading=True), View("never", promises)]

    def prove(self, invariant: Rule) -> Proof:
        broken = f"broken({asp_string(invariant.id)})"
        # Most invariants hold in every state, reachable or not.
        suspect = self._search.find(broken, "verdict(policy,allow)") and self._reachable(broken)
        doubts = self._search.space.doubts
        if not suspect and not doubts:
            return Proof(
                invariant, "proved", asked=self._asked(broken), vacuous=not self._search.find(broken)
            )
        if found := self._hunt.run(invariant):
            return Proof(invariant, "counterexample", found)
        return Proof(invariant, "unknown", reason=self._doubt(suspect) if suspect else f"{doubts[0]}.")

    @functools.cached_property
    def _search(self) -> Search:
        space = Space(self._views, [*map(self._candidate, self._tools)], spells_out_past=False)
        return Search(space, GOALS, self._deadline)

    @functools.cached_property
    def _hunt(self) -> CounterexampleSearch:
        return CounterexampleSearch(
            self._policy, self._tools, self._views, GOALS, self._stage, self._deadline
        )

    def _candidate(self, tool: Call) -> Candidate:
        declaration = declaration_of(self._policy, tool)
        return Candidate((outline(self._policy, tool),), tool, traits=declaration and declaration.returns)

    def _reachable(self, broken: str) -> Instance | None:
        search, goal = self._among_reachable, (broken, "verdict(policy,allow)")
        if not search.find(*goal):
            return None
        for _, here in walk(search, self._moves, _at_least, goal):
            if found := search.find(*goal, *here):
                return found
        return None

    @functools.cached_property
    def _among_reachable(self) -> Search:
        search = Search(self._search.space, GOALS, self._deadline)
        teach(search, self._moves)
        if not any(_MAYBE_PRIVATE in move.labels for move in self._moves):
            search.forbid(["session(private)"])
        return search

    @functools.cached_property
    def _moves(self) -> list[Move]:
        """Any message can bring any label but `private`, so a state holds those that are certain."""
        moves = []
        for number, (first, *_) in enumerate(self._search.space.groups):
            assert first.tool is not None
            returns = first.traits if isinstance(first.traits, frozenset) else frozenset()
            may_be_private = "private" in returns if returns else _may_read(first.shapes[0])
            possible = frozenset({_MAYBE_PRIVATE} if may_be_private else ())
            done = self._search.space.done_by(first.tool)
            moves += [Move(number, possible), *([Move(number, possible | returns, done)] if done else [])]
        return moves

    def _asked(self, broken: str) -> dict[str, list[str]]:
        asked: dict[str, list[str]] = collections.defaultdict(list)
        for number, group in enumerate(self._search.space.groups):
            if found := self._search.find(broken, "verdict(policy,ask)", f"chosen({number})"):
                asked[", ".join(found.because("policy")) or "the default"] += [_name(c.tool) for c in group]
        return {rule: list(dict.fromkeys(tools)) for rule, tools in asked.items()}

    def _doubt(self, suspect: Instance) -> str:
        tool = self._search.space.groups[suspect.group][0].tool
        assert tool is not None
        kinds = " and ".join(sorted({kind for _, kind, *_ in suspect.rows("takes")})) or "no"
        opening = f"the rules may allow a call of {_name(tool)} with {kinds} effects. None was confirmed."
        if refusers := self._hunt.refusers:
            names = ", ".join(sorted(refusers))
            return f"{opening} Those tried were stopped by {names}, which a proof cannot rely on."
        if not ((declaration := declaration_of(self._policy, tool)) and declaration.has_effects):
            return f"{opening} Declare what it does under `tools:`."
        return opening


def _with_ceilings(rulebook: Rulebook) -> Rulebook:
    """However little of a limit is used, it refuses a call that asks for more than all of it."""
    ceilings = {}
    for limit in () if rulebook.asp else rulebook.limits.values():  # ASP rules would see these fire
        if limit.sum is not None and None not in limit.sum.steps:
            id, excess = f"{limit.id}#ceiling", Comparison(limit.sum, (Above(limit.max),))
            when = (replace(m, name=f"{id}{n}", args=(*m.args, excess)) for n, m in enumerate(limit.when))
            ceilings[id] = Rule(id, "deny", tuple(when))
    return replace(rulebook, rules=rulebook.rules | ceilings)


def _at_least(labels: frozenset[str]) -> list[str]:
    certain = [f"session({label})" for label in sorted(labels - {_MAYBE_PRIVATE})]
    return certain if _MAYBE_PRIVATE in labels else [*certain, "not session(private)"]


def _may_read(shape: Shape) -> bool:
    options = shape.extras.union(*(slot.options for slot in shape.slots))
    return any(option.kind == "read" and not option.guessed for option in options)


def _other_methods(rulebook: Rulebook, tools: Sequence[Call]) -> Iterator[Call]:
    """An invariant that names a method is about that method, though no tool is."""
    patterns = {p for rule in rulebook.invariants.values() for match in rule.when for p in match.method}
    for pattern in sorted(patterns):
        vocabulary = Vocabulary()
        usual = vocabulary.number("method", "tools/call")
        inside = frozenset({vocabulary.number("method", pattern)})
        if usual not in inside and (method := example(vocabulary.sorts["method"], inside)):
            yield from (Call(method, server) for server in sorted({t.server for t in tools}) or [UNNAMED])


def _name(tool: Call | None) -> str:
    assert tool is not None
    return f"{tool.server}/{tool.tool or tool.method}".removeprefix(f"{UNNAMED}/")
