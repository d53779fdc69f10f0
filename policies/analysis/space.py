"""The search space: an ASP program whose answer sets are calls, each with its verdicts."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from gatewright.policies.analysis.shapes import Option, Shape, sort_of
from gatewright.policies.analysis.views import View
from gatewright.policies.analysis.vocabulary import Vocabulary
from gatewright.policies.asp.extensions import NAMES
from gatewright.policies.call import GOVERNED_METHODS, KINDS, LABELS, TARGET_KEYS, Call
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.matching.patterns import literal
from gatewright.policies.matching.targets import target_keys

MAX_SPARE_PARTS = 24
MAX_PAST_SETS = 64
MAX_CLAIM_SETS = 64
STRANGERS = 4

_CALLS = Path(__file__).with_name("calls.lp")


class Candidate(Struct, frozen=True):
    """A tool, or all tools that a pattern matches, or with neither, whatever is left."""

    shapes: tuple[Shape, ...]
    tool: Call | None = None
    pattern: str | None = None
    traits: object = None  # what else tells two tools apart
    oddness: int = 0  # as a shape's


class Space:
    """`doubts` says why its calls may not stand for all calls. If there is any, nothing is proved."""

    def __init__(
        self, views: Sequence[View], candidates: Sequence[Candidate], *, spells_out_past: bool
    ) -> None:
        self.vocabulary, self.doubts = Vocabulary(), list[str]()
        self.varying: set[str] = set()  # the inputs of ASP rules in which any name could turn up
        self._views = views
        lines = [_CALLS.read_text(encoding="utf-8")]
        for view in views:
            facts = [f for match in view.rulebook.every_match() for f in self.vocabulary.match_facts(match)]
            lines += [*view.text(), *(f"{prefix}{fact}." for prefix in view.prefixes for fact in facts)]
        facts = [*self._name_facts([c.tool for c in candidates if c.tool]), *self._method_facts()]
        # The targets' sets from here on only describe shapes: no rule tests for them.
        self.tested = {key: len(self.vocabulary.sorts[key].sets) for key in map(str, TARGET_KEYS)}
        facts += [f"tested({key},0..{count - 1})" for key, count in self.tested.items()]
        self.groups = self._grouped(candidates)
        self.shapes = list(dict.fromkeys(shape for group in self.groups for shape in group[0].shapes))
        facts += [*self._candidate_facts(), *self._shape_facts(), *self._part_facts()]
        facts += [*self.vocabulary.facts(), *(f"label({label})" for label in LABELS)]
        if spells_out_past and len(self.vocabulary.sorts["past"].sets) <= MAX_PAST_SETS:
            facts.append("spells_out_past")
        if len(self.vocabulary.sorts["claim"].sets) <= MAX_CLAIM_SETS:
            facts.append("spells_out_claims")
        if any(_reads_vetting(view) for view in views):
            facts.append("reads_vetting")
        self.program = "\n".join([*lines, *(f"{fact}." for fact in facts)])

    def done_by(self, tool: Call) -> frozenset[int]:
        """The sets of `did` that hold once this tool has succeeded."""
        past = self.vocabulary.sorts["past"]
        return past.holding(f"{tool.server}/{tool.tool}") if tool.tool is not None else frozenset()

    def _grouped(self, candidates: Sequence[Candidate]) -> list[list[Candidate]]:
        """Tools that nothing tells apart are one to the solver."""
        groups: dict[object, list[Candidate]] = {}
        for index, each in enumerate(candidates):
            key = each.tool and (self._truths(each.tool), self.done_by(each.tool), each.shapes, each.traits)
            groups.setdefault(key or index, []).append(each)
        return list(groups.values())

    def _truths(self, tool: Call) -> frozenset[tuple[str, int]]:
        named = self.vocabulary.sorts["name"].holding(f"{tool.server}/{tool.tool or ''}")
        methods = self.vocabulary.sorts["method"].holding(tool.method)
        keys = ["server"] if tool.tool is None else ["server", "tool"]
        return frozenset([*itertools.product(keys, named), *itertools.product(["method"], methods)])

    def _method_facts(self) -> Iterator[str]:
        yield from (f"governs({self.vocabulary.number('method', m)})" for m in sorted(GOVERNED_METHODS))
        yield f"calls_tools({self.vocabulary.number('method', 'tools/call')})"

    def _name_facts(self, tools: Sequence[Call]) -> Iterator[str]:
        real = {"tool": {t.tool for t in tools if t.tool}, "server": {t.server for t in tools}}
        real["did"] = real["tool"] | {f"{t.server}/{t.tool}" for t in tools if t.tool}
        spelt = []
        for key in sorted(NAMES):
            read = [view.names(key) for view in self._views]
            varies = any(is_any for _, is_any in read)
            for name in sorted(set(real.get(key, ()) if varies else ()).union(*(names for names, _ in read))):
                forms = {"tool": "[^/]*/{}", "did": "(?:[^/]*/)?{}"}
                number = self.vocabulary.number(key, forms.get(key, "{}").format(literal(name)))
                spelt.append(f"{key}({asp_string(name)})")
                yield f"spells({key},{asp_string(name)},{number})"
            if varies and not (tools and key in real):
                self.varying.add(key)
                yield f"varies({key})"
                yield from (f'stranger("\\n{number}")' for number in range(STRANGERS))
                if any(view.weighs_names for view in self._views):
                    self.doubts.append(f"the ASP rules may count or order every possible name in {key}(…)")
        for view in self._views:
            view.try_with(spelt)

    def _candidate_facts(self) -> Iterator[str]:
        numbers = {shape: number for number, shape in enumerate(self.shapes)}
        for number, (first, *_) in enumerate(self.groups):
            yield f"candidate({number})"
            yield from [f"odd_candidate({number},{first.oddness})"] if first.oddness else []
            yield from (f"has_shape({number},{numbers[shape]})" for shape in first.shapes)
            if first.pattern is not None:
                yield f"claims({number},{self.vocabulary.number('tool', first.pattern)})"
            if first.tool is None:
                yield "any_tool"
            else:
                yield from (f"is({number},{key},{each})" for key, each in sorted(self._truths(first.tool)))
                yield from [f"is_tool({number})"] if first.tool.tool is not None else []

    def _shape_facts(self) -> Iterator[str]:
        choices: dict[frozenset[Option], int] = {}
        for number, shape in enumerate(self.shapes):
            yield f"oddness({number},{shape.oddness})"
            yield from (f"has_flag({number},{flag})" for flag in shape.flags)
            yield from (f"may_have_flag({number},{flag})" for flag in shape.possible_flags)
            if shape.extras:
                yield f"extras({number},{choices.setdefault(shape.extras, len(choices))})"
            for part, slot in enumerate(shape.slots, 1):
                yield f"slot({number},{part},{choices.setdefault(slot.options, len(choices))})"
                if slot.twin is not None:
                    yield f"twins({number},{part},{slot.twin + 1};{number},{slot.twin + 1},{part})"
                if slot.pattern is not None:
                    [sort] = {sort_of(option.form) for option in slot.options}
                    yield f"known({number},{part},{sort},{self.vocabulary.number(sort, slot.pattern)})"
        for found, number in choices.items():
            yield from (
                f"option({number},{k},{f},{'guess' if g else 'certain'})" for k, f, g in sorted(found)
            )

    def _part_facts(self) -> Iterator[str]:
        """A call may have any number of effects, but its verdicts hang on a few facts of the form "some
        effect is…". Keep one effect for each that is true, and the smaller call is judged the same.
        """
        doubting = sum(_doubting_allows(view) for view in self._views)
        spare = 2 + doubting + len(set(self._joint_aims())) + sum(map(_read_by_asp, self._views))
        if spare > MAX_SPARE_PARTS:
            self.doubts.append(f"a verdict may hang on more than {MAX_SPARE_PARTS} effects of one call")
        slots = max((len(shape.slots) for shape in self.shapes), default=0)
        yield f"spare({slots + 1}..{slots + min(spare, MAX_SPARE_PARTS)})"
        yield f"insides(1..{1 + min(doubting, MAX_SPARE_PARTS)})"

    def _joint_aims(self) -> Iterable[object]:
        matches = (match for view in self._views for match in view.rulebook.every_match())
        return (getattr(m, key) for m in matches if len(target_keys(m)) > 1 for key in target_keys(m))


def _doubting_allows(view: View) -> int:
    """Each is void if a guess falls under its `unless`."""
    allows = (rule for rule in view.rulebook.rules.values() if rule.verdict == "allow")
    return sum(any(map(target_keys, rule.unless)) for rule in allows)


def _read_by_asp(view: View) -> int:
    kinds = len(KINDS) if "effect" in view.extensions.reads else 0
    return kinds + 2 * len(view.extensions.matches) + (len(view.rulebook.rules) if view.reads_verdicts else 0)


def _reads_vetting(view: View) -> bool:
    return "flag" in view.extensions.reads or any("unvetted" in m.flag for m in view.rulebook.every_match())
