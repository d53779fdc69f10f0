"""What one policy allows that another refuses or asks about, for any tool, call and session."""

import collections
import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.analysis.drafts import drafts
from gatewright.policies.analysis.safeguards import weakened
from gatewright.policies.analysis.scenario import (
    Played,
    Scenario,
    ScenarioStep,
    Stage,
    caller,
    leading_to,
    with_files_above,
    written,
)
from gatewright.policies.analysis.search import Instance, Search, Subject
from gatewright.policies.analysis.space import Candidate, Space
from gatewright.policies.analysis.tools import blank_call, every_tool
from gatewright.policies.analysis.views import View
from gatewright.policies.analysis.vocabulary import spelt_by
from gatewright.policies.call import TAINT_FLAGS, VERDICTS, Call, Session, UndecidableError
from gatewright.policies.language.rules import Rule, Rulebook
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.policy import Policy

SECONDS = 60
MANY_RULES = 100  # past this, examples are sought among fewer names
MAX_NAMES = 40
MAX_ATTEMPTS = 200
MAX_EXAMPLES = 40
EXAMPLES_FOR_A_CAUSE = 8

_FROM_THE_PAST = frozenset({*TAINT_FLAGS, "unvetted"})
# Where any name will do, these say most plainly what the call does.
_TYPICAL = (
    "read_file write_file remove_file fetch send_email send_money grant_access run_command run_sql do_it"
)
_GOALS = """
milder(allow) :- verdict(new, allow), not verdict(old, allow).
milder(ask) :- verdict(new, ask), verdict(old, deny).
touches(Sort, I) :- in(P, Sort, I), part(P, _), tested(Sort, I).
ruled(View) :- because(View, _).
#show milder/1. #show touches/2. #show true/2.
"""


class VerdictChange(Struct, frozen=True):
    """A call that the real gate judges more mildly under the new policy."""

    scenario: Scenario
    old: Played
    new: Played


class Difference(Struct, frozen=True):
    changes: list[VerdictChange]
    doubts: list[str]  # other ways in which the new policy may allow more

    @property
    def loosens(self) -> bool:
        return any(change.new.verdict == "allow" for change in self.changes)


def compare_policies(old: Policy, new: Policy, known: Sequence[Call], stage: Stage) -> Difference:
    """`known` are real tools, which make the best examples."""
    comparison = _Comparison(old, new, known, stage)
    try:
        if old.digest != new.digest:
            comparison.run()
    except TooIntricateError:
        comparison.difference.doubts.append(f"There is too much to compare in {SECONDS} s.")
    return comparison.difference


class _Comparison:
    def __init__(self, old: Policy, new: Policy, known: Sequence[Call], stage: Stage) -> None:
        self._old, self._new, self._known, self._stage = old, new, known, stage
        self._books = _comparable(old), _comparable(new)
        self._views = [View("old", self._books[0]), View("new", self._books[1], every_reading=True)]
        self._is_large = len(self._books[0].rules) > MANY_RULES
        self._deadline = time.monotonic() + SECONDS
        self.difference = Difference([], [*weakened(*self._books)])

    def run(self) -> None:
        before, after = self._books
        naming = (_edited(before, after), _edited(after, before)) if self._is_large else self._books
        search = self._search(every_tool(after, *naming))
        self.difference.doubts.extend(f"{doubt[0].upper()}{doubt[1:]}." for doubt in search.space.doubts)
        if not self._views[0].is_determined:
            self.difference.doubts.append(
                "The old ASP rules may refuse a call by having no single answer set."
            )
        if suspect := search.find("milder(allow)"):
            self._show(self._new, self._suspects(search, "milder(allow)"), "milder(allow)")
            if not self.difference.loosens:
                self.difference.doubts.append(_unconfirmed(search, suspect))
        self._compare_declarations()
        self._compare_locks()
        with contextlib.suppress(TooIntricateError):  # these decide nothing
            if search.find("milder(ask)"):
                self._show(self._new, self._suspects(search, "milder(ask)"), "milder(ask)")

    def _compare_declarations(self) -> None:
        """The same call is reduced to other effects, so its two verdicts cannot be related."""
        before, after = (book.tools for book in self._books)
        kept = [
            [entry for entry in one if entry in other] for one, other in ((before, after), (after, before))
        ]
        changed = [entry[0] for entry in (*before, *after) if entry not in kept[0] or kept[0] != kept[1]]
        if tools := [blank_call(*name) for name in spelt_by(changed)]:
            names = ", ".join(
                dict.fromkeys(f"{tool.server}/{tool.tool}".removeprefix("server/") for tool in tools)
            )
            self.difference.doubts.append(
                f"`tools` says something else of {names}, so their calls may be judged or labelled otherwise."
            )
            self._show(self._old, tools[:MAX_NAMES], "not verdict(old,allow)")
            self._show(self._new, tools[:MAX_NAMES], "verdict(new,allow)")

    def _compare_locks(self) -> None:
        """No verdict changes if an open rule takes a call over from a locked one, but users can lift it."""
        before, after = self._books
        for rule in _edited(before, after).rules.values():
            if not (rule.locked and rule.id in after.rules and after.rules[rule.id].locked):
                continue  # `weakened` reports a lock that is gone
            old = Rulebook(default="allow", rules={rule.id: rule})
            heirs = {id: each for id, each in after.rules.items() if _binds_as_much(each, rule)}
            new = Rulebook(default="allow", rules=heirs, tools=after.tools)
            views = [View("old", old), View("new", new, every_reading=True)]
            space = Space(views, every_tool(new, old, new), spells_out_past=True)
            if Search(space, _GOALS, self._deadline).find("milder(allow)"):
                self.difference.doubts.append(f"The locked rule {rule.id} may no longer hold for some calls.")

    def _suspects(self, search: Search, goal: str) -> list[Call]:
        """A tool for each sort of name that `goal` may hold for."""
        found: list[Call] = []
        while len(found) < MAX_NAMES and (instance := search.find(goal)):
            name, method = (
                search.example(instance.subjects[key]) or "server/tool" for key in ("name", "method")
            )
            server, _, tool = name.partition("/")
            found.append(blank_call(server, tool) if method == "tools/call" else Call(method, server))
            alike = [*search.like(instance, "name"), *search.like(instance, "method")]
            search.forbid([goal, *(c for c in alike if not (self._is_large and c.startswith("not in(name")))])
        servers = dict.fromkeys(call.server for call in found)
        typical = [blank_call(server, tool) for server in servers for tool in _TYPICAL.split()]
        return [*self._known, *typical[: 2 * MAX_NAMES], *found]

    def _show(self, reducer: Policy, tools: Sequence[Call], goal: str) -> None:
        """Adds the examples that the gate confirms: a few for each pair of rules."""
        written_down = {id(tool): drafts(reducer, tool) for tool in tools}
        candidates = [
            Candidate(
                tuple(draft.shape for draft in written_down[id(tool)]), tool, oddness=self._oddness(tool)
            )
            for tool in tools
        ]
        search = self._search(candidates, "written_down.")
        shown: collections.Counter[tuple[str, ...]] = collections.Counter()
        for _ in range(MAX_ATTEMPTS):
            if len(self.difference.changes) >= MAX_EXAMPLES or not (instance := search.find(goal)):
                return
            own = written_down[id(search.space.groups[instance.group][0].tool)]
            draft = next(draft for draft in own if draft.shape == search.space.shapes[instance.shape])
            session, flags = _session(search, instance), instance.values("flag")
            found = written(reducer, search, instance, draft)
            calls = self._milder(session, flags, found, with_files_above(search, instance, draft, found))
            if not any(self._confirm(session, reducer, call, flags) for call in calls):
                search.forbid(instance.atoms("chosen", "shape", "in", "typed", "flag", "session", "done"))
                continue
            cause = tuple(_cause(instance))
            shown[cause] += 1
            search.forbid([*cause, *([] if shown[cause] >= EXAMPLES_FOR_A_CAUSE else _particulars(instance))])

    def _milder(
        self, session: Session, flags: Sequence[str], found: Call, plainer: Iterable[Call]
    ) -> Iterator[Call]:
        """`found` if it looks milder, and before it each plainer call that fares the same."""
        old, new = self._ranks(session, found, flags)
        if new < old:
            yield from (call for call in plainer if self._ranks(session, call, flags) == [old, new])
            yield found

    def _confirm(self, session: Session, reducer: Policy, call: Call, flags: Sequence[str]) -> bool:
        scenario = Scenario(session, tuple(leading_to(reducer, [], ScenarioStep(call), flags)))
        old, new = (self._stage(policy, scenario)[-1] for policy in (self._old, self._new))
        if VERDICTS.index(new.verdict) >= VERDICTS.index(old.verdict):
            return False
        if all(change.scenario != scenario for change in self.difference.changes):
            self.difference.changes.append(VerdictChange(scenario, old, new))
        return True

    def _ranks(self, session: Session, call: Call, flags: Sequence[str]) -> list[int]:
        """Of the old verdict and the new. Asking the rules is quick, and spares staging what is no milder."""
        ranks = []
        for policy in (self._old, self._new):
            try:
                action = policy.reduce(call)
                action = replace(action, flags=action.flags | _FROM_THE_PAST.intersection(flags))
                ranks.append(VERDICTS.index(policy.decide(action, session).verdict))
            except UndecidableError:
                ranks.append(VERDICTS.index("deny"))
        return ranks

    def _oddness(self, tool: Call) -> int:
        return 0 if tool in self._known else 1 if tool.tool else 2

    def _search(self, candidates: Sequence[Candidate], facts: str = "") -> Search:
        goals = "\n".join([_GOALS, facts, *_edits(*self._books)])
        return Search(Space(self._views, candidates, spells_out_past=True), goals, self._deadline)


def _binds_as_much(new: Rule, old: Rule) -> bool:
    if not new.locked:
        return False
    if new.verdict == "deny":
        return True
    return old.verdict == "ask" and (not old.approvers or set() < set(new.approvers) <= set(old.approvers))


def _edits(old: Rulebook, new: Rulebook) -> Iterator[str]:
    """A milder verdict comes of an edited rule. The solver would be slow to see that among a thousand."""
    if old.asp or new.asp or old.default != new.default:
        return
    yield ":- milder(_), not edited."
    yield from (f"edited :- old'_hit({asp_string(id)},_)." for id in _edited(old, new).rules)
    for id, rule in _edited(new, old).rules.items():
        if rule.verdict != "deny":
            yield f"edited :- new'{'_covers' if rule.verdict == 'allow' else '_hit'}({asp_string(id)},_)."


def _edited(book: Rulebook, other: Rulebook) -> Rulebook:
    """Only the rules that `other` lacks, or has otherwise."""
    kept = {(rule.id, rule.verdict, rule.when, rule.unless) for rule in other.rules.values()}
    rules = {id: r for id, r in book.rules.items() if (id, r.verdict, r.when, r.unless) not in kept}
    return Rulebook(rules=rules)


def _comparable(policy: Policy) -> Rulebook:
    """Each policy guards its own files, which is no difference between them."""
    book = policy.loaded.enforced
    return replace(book, rules={id: rule for id, rule in book.rules.items() if id != "gatewright/policy"})


def _session(search: Search, instance: Instance) -> Session:
    done = (
        instance.subjects.get(f"past({n})", Subject("past", frozenset({int(n)})))
        for n in instance.values("done")
    )
    did = frozenset(filter(None, map(search.example, done)))
    return replace(caller(search, instance), labels=frozenset(instance.values("session")), did=did)


def _cause(instance: Instance) -> Iterator[str]:
    yield from instance.atoms("because")
    yield from (f"not ruled({view})" for view in ("old", "new") if not instance.because(view))


def _particulars(instance: Instance) -> list[str]:
    """Calls that have all these too are more of the same."""
    named = [f"true({key},{number})" for key, number in instance.rows("true") if key in ("tool", "server")]
    return [*named, *instance.atoms("touches", "session", "done", "claimed")]


def _unconfirmed(search: Search, suspect: Instance) -> str:
    rules = ", ".join(suspect.because("old")) or "the default"
    name = search.example(suspect.subjects["name"]) or "server/tool"
    tool = "" if name == "server/tool" else f" of {name.removeprefix('server/')}"
    return f"Some call{tool} that {rules} used to stop may now be allowed, though no example was confirmed."
