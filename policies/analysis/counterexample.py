"""Finds the shortest session that breaks an invariant, and has the real gate confirm it."""

import collections
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.analysis.drafts import Draft, drafts
from gatewright.policies.analysis.lemmas import teach
from gatewright.policies.analysis.samples import success
from gatewright.policies.analysis.scenario import (
    NOTICE,
    Content,
    Played,
    Scenario,
    ScenarioStep,
    Stage,
    caller,
    leading_to,
    written,
)
from gatewright.policies.analysis.search import Instance, Search
from gatewright.policies.analysis.sessions import Move, Visit, exactly, walk
from gatewright.policies.analysis.space import Candidate, Space
from gatewright.policies.analysis.views import View
from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import LABELS, Action, Call
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.matching.facts import Matcher, asp_string
from gatewright.policies.policy import Policy

MAX_ATTEMPTS = 60
ATTEMPTS_FOR_A_TOOL = 4

_BROUGHT: dict[Content, set[str]] = {"prose": set(), "secret": {"secret"}, "order": {"injected"}}


class Counterexample(Struct, frozen=True):
    scenario: Scenario
    played: Sequence[Played]


class CounterexampleSearch:
    def __init__(
        self,
        policy: Policy,
        tools: Sequence[Call],
        views: Sequence[View],
        goals: str,
        stage: Stage,
        deadline: float,
    ) -> None:
        self._policy, self._stage = policy, stage
        self._drafts = {id(tool): drafts(policy, tool) for tool in tools}
        candidates = [_candidate(tool, self._drafts[id(tool)]) for tool in tools if self._drafts[id(tool)]]
        self._search = Search(
            Space(views, candidates, spells_out_past=False), f"{goals} written_down.", deadline
        )
        self._labels = _labels_that_matter(views)
        self._moves = [move._replace(labels=move.labels & self._labels) for move in self._every_move()]
        teach(self._search, self._moves)
        self._failures: collections.Counter[tuple[str, ...]] = collections.Counter()
        self.refusers: set[str] = set()  # the rules that stopped a call which the solver took for allowed

    def run(self, invariant: Rule) -> Counterexample | None:
        broken = f"broken({asp_string(invariant.id)})"
        for _ in range(MAX_ATTEMPTS):
            if (found := self._shortest(broken)) is None:
                break
            visit, last = found
            scenario = self._scenario(visit, last)
            played = self._stage(self._policy, scenario)
            if all(each.verdict != "deny" for each in played) and breaks(invariant, played[-1]):
                return Counterexample(scenario, played)
            calls = [each for step, each in zip(scenario.steps, played, strict=True) if _is_call(step)]
            self._rule_out([*(i for *_, i in visit.path if i), last], calls, broken)
        return None

    def _shortest(self, broken: str) -> tuple[Visit, Instance] | None:
        goal = broken, "verdict(policy,allow)"
        if not self._search.find(*goal):
            return None
        for visit, here in walk(
            self._search, self._moves, lambda labels: exactly(labels, self._labels), goal
        ):
            if last := self._search.find(*goal, *here):
                return visit, last
        return None

    def _every_move(self) -> Iterator[Move]:
        """What a tool is declared to return makes a better example than what it might return."""
        for number, (first, *_) in enumerate(self._search.space.groups):
            assert first.tool is not None
            action, done = self._drafts[id(first.tool)][0].action, self._search.space.done_by(first.tool)
            yield Move(number, action.returns, done, "secret" if "secret" in action.returns else "nothing")
            for content, brought in _BROUGHT.items():
                labels = action.returns | brought | (set() if content == "secret" else _of_prose(action))
                yield Move(number, labels, done, content, 1 if _brings_text(action) else 2)
        for content, brought in _BROUGHT.items():
            yield Move(
                None,
                frozenset(brought | (set() if content == "secret" else {"untrusted"})),
                frozenset(),
                content,
                4,
            )
        yield from (
            Move(None, frozenset({label}), content=None, oddness=8) for label in LABELS if label != "private"
        )

    def _scenario(self, visit: Visit, last: Instance) -> Scenario:
        steps: list[ScenarioStep] = []
        for _, move, instance in visit.path:
            if move.content is None:
                steps += [ScenarioStep(None, label=label) for label in move.labels]
            elif instance is None:
                steps.append(ScenarioStep(NOTICE, move.content))
            else:
                steps = self._then(steps, instance, move.content)
        session = caller(self._search, last, *(instance for *_, instance in visit.path if instance))
        return Scenario(session, tuple(self._then(steps, last, "nothing")))

    def _then(
        self, steps: Sequence[ScenarioStep], instance: Instance, content: Content
    ) -> list[ScenarioStep]:
        space = self._search.space
        own = self._drafts[id(space.groups[instance.group][0].tool)]
        draft = next(draft for draft in own if draft.shape == space.shapes[instance.shape])
        call = written(self._policy, self._search, instance, draft)
        step = ScenarioStep(call, content, success=success(self._policy, call))
        return leading_to(self._policy, steps, step, instance.values("flag"))

    def _rule_out(self, instances: Sequence[Instance], played: Sequence[Played], broken: str) -> None:
        """The first call that went otherwise than the solver thought is not tried again in that state."""
        failed = next((index for index, each in enumerate(played) if each.verdict == "deny"), len(played) - 1)
        instance, is_last = instances[failed], failed == len(played) - 1
        if played[failed].verdict != "allow":
            self.refusers.update(played[failed].rules)
        labels = exactly(frozenset(instance.values("session")), self._labels)
        situation = (*instance.atoms("chosen", "done", "claimed"), *labels, *([broken] if is_last else []))
        self._failures[situation] += 1
        gives_up = self._failures[situation] >= ATTEMPTS_FOR_A_TOOL
        self._search.forbid(
            [*situation, *([] if gives_up else instance.atoms("shape", "in", "typed", "flag"))]
        )


def _candidate(tool: Call, found: Sequence[Draft]) -> Candidate:
    action = found[0].action
    return Candidate(tuple(draft.shape for draft in found), tool, traits=(action.returns, action.trusted))


def _labels_that_matter(views: Sequence[View]) -> frozenset[str]:
    if any(view.extensions.reads & {"session", "flag"} for view in views):
        return frozenset(LABELS)
    matches = [match for view in views for match in view.rulebook.every_match()]
    behind = {"secret_leaving": "secret", "unscanned": "unscanned", "after_finding": "injected"}
    return frozenset(behind.get(word, word) for m in matches for word in (*m.session, *m.flag)).intersection(
        LABELS
    )


def _kinds(action: Action) -> set[str]:
    return {effect.kind for effect in action.effects if not effect.guessed}


def _brings_text(action: Action) -> bool:
    return bool(_kinds(action) & {"read", "fetch"})


def _of_prose(action: Action) -> set[str]:
    is_private = _kinds(action) == {"read"} and not action.returns
    return set() if action.trusted else {"untrusted", "private"} if is_private else {"untrusted"}


def _is_call(step: ScenarioStep) -> bool:
    return step.call is not None and step.call != NOTICE


def breaks(invariant: Rule, played: Played) -> bool:
    """Asked of the real action and session, by the matcher and the solver that decide calls."""
    if played.verdict != "allow" or played.action is None:
        return False
    action = replace(played.action, effects=tuple(e for e in played.action.effects if not e.guessed))
    rulebook = Rulebook(default="allow", rules={invariant.id: invariant})
    facts = Matcher(rulebook.every_match(), lists_did=False).facts(action, played.session)
    return Solver(rulebook, Extensions()).solve(facts.atoms, len(facts.parts)).verdict == "deny"
