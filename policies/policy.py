"""A loaded policy: it reduces calls to actions, and decides them."""

import functools
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.actions.reduction import reduce_call
from gatewright.policies.archive.writing import MAX_ARCHIVE_BYTES, Side, digest_of, document
from gatewright.policies.asp.remembered import Solving, solver
from gatewright.policies.call import (
    GOVERNED_METHODS,
    KINDS,
    Action,
    Call,
    Decision,
    Effect,
    Handling,
    Hit,
    Mark,
    Session,
    UndecidableError,
)
from gatewright.policies.contracts import Contracts, fulfils
from gatewright.policies.controls import control_rules, reaching_controls
from gatewright.policies.explanation import explain
from gatewright.policies.explanation.remedy import exemption
from gatewright.policies.language.clients import catalogued_tool
from gatewright.policies.language.loader import Loaded, load_rulebook
from gatewright.policies.language.rules import Rulebook
from gatewright.policies.language.sources import SHIPPED, PolicyError, Sources
from gatewright.policies.limits import Charge, Tariff
from gatewright.policies.matching.facts import Facts, Matcher, asp_string
from gatewright.policies.matching.globs import names_host
from gatewright.policies.matching.patterns import Patterns
from gatewright.policies.matching.targets import Targets
from gatewright.policies.treatment import Treatments

if TYPE_CHECKING:
    from gatewright.policies.asp.extensions import Extensions
    from gatewright.policies.rego.engines import Engines, Ids

_AIMLESS = frozenset(map(Effect, KINDS))
_FAILED = Decision("deny", ("gatewright/error",))


class Policy:
    def __init__(self, reference: str, home: Path, sources: Sources | None = None) -> None:
        """Load a file, or a pack by name, or raise `PolicyError`. `home` is the gateway's own folder."""
        sources = sources or Sources()
        self._build(reference, home, sources, load_rulebook(reference, sources))

    def guarding_anew(self) -> "Policy":
        """The same rules, whatever has become of their files, with the controls as they are now."""
        policy = object.__new__(Policy)
        policy._build(*self._origin)
        return policy

    def _build(self, reference: str, home: Path, sources: Sources, loaded: Loaded) -> None:
        self._origin = reference, home, sources, loaded
        controls = control_rules(home, sources.paths)
        enforced, whole = (replace(book, rules=book.rules | controls) for book in loaded[:2])
        self.loaded = loaded._replace(enforced=enforced, whole=whole)  # for this package's own tools
        extensions = _extensions(whole, whole)
        matches = whole.every_match()
        self._file = None if sources.paths[0].is_relative_to(SHIPPED / "packs") else sources.paths[0]
        self._rulebook: Rulebook = whole
        self._matcher = Matcher(matches, lists_did=extensions is not None and "did" in extensions.reads)
        self._solver = _solver(whole, extensions)
        self._observer = None
        sides: tuple[Side, Side | None] = (whole, extensions), None
        if loaded.enforced is not loaded.whole:
            self._observer = self._solver
            sides = (enforced, _extensions(enforced, whole)), sides[0]
            self._solver = _solver(*sides[0])
        self.archive = document(sources, *sides)
        if len(self.archive) > MAX_ARCHIVE_BYTES:
            raise PolicyError(
                f"{reference}: with all that it includes, it is over {MAX_ARCHIVE_BYTES >> 20} MiB"
            )
        self.digest = digest_of(self.archive)
        self._rego = _engines(enforced, whole, home) if whole.rego else None
        self._treatments = Treatments(loaded.enforced, loaded.whole)
        self._tariff = Tariff(enforced.limits.values()) if enforced.limits else None
        self._validated = Contracts(enforced) if enforced.validate or enforced.contracts else None
        self._typed = Contracts(replace(enforced, validate=True)) if enforced.rego else None
        self._contracts = Contracts(whole) if whole.contracts else None
        self.repins_tools, self.holds_tools = whole.changed_tools == "repin", enforced.holds_tools
        limited = [match for limit in enforced.limits.values() for match in limit.when]
        promised = [match for rule in whole.invariants.values() for match in (*rule.when, *rule.unless)]
        self.reads_vetting = any("unvetted" in match.flag for match in (*matches, *limited, *promised)) or (
            extensions is not None and "flag" in extensions.reads
        )
        self._methods = Patterns((regex, True) for match in (*matches, *limited) for regex in match.method)
        self._tools = Patterns((regex, index) for index, (regex, _) in enumerate(whole.tools))
        self._controls = Targets([m for rule in controls.values() for m in rule.when] if whole.tools else [])
        self._reads_arguments = any(match.args for match in matches)
        self._decide_aimless = functools.lru_cache(maxsize=1024)(self._decide_by_name)
        self.declared = functools.lru_cache(maxsize=1024)(self._find_declaration)

    def governs(self, method: str) -> bool:
        return method in GOVERNED_METHODS or (bool(self._methods) and bool(self._methods.match(method)))

    def reduce(self, call: Call) -> Action:
        """What the call would do. Raises `UndecidableError` for one past the limits."""
        if call.tool is None:
            return reduce_call(call, None)
        declared = self.declared(call.server, call.tool)
        entry = catalogued_tool(call.server, call.tool, call.arguments)
        undeclared = reduce_call(call, entry)
        if declared is None:
            return undeclared
        action = reduce_call(call, declared if entry is None else declared.over(entry))
        hidden = reaching_controls(undeclared.effects, self._controls)
        trusted = bool(declared.returns) and "untrusted" not in declared.returns
        return replace(action, effects=tuple(dict.fromkeys([*action.effects, *hidden])), trusted=trusted)

    def validates(self, call: Call) -> bool:
        """Whether the call's arguments must fit its tool's `inputSchema`."""
        if self._validated is None or call.tool is None:
            return False
        return bool(self._validated.of(call.server, call.tool).validate)

    def relies_on_types(self, call: Call) -> bool:
        """Whether they must fit it if there is one. To Rego, `["prod"]` is simply not `"prod"`."""
        if self._typed is None or call.tool is None:
            return False
        return bool(self._typed.of(call.server, call.tool).validate)

    def rules_naming(self, host: str, port: int) -> frozenset[str]:
        """The allow and ask rules that spell out this canonical host."""
        return frozenset(
            rule.id
            for rule in self._rulebook.rules.values()
            if rule.verdict != "deny"
            if any(names_host(regex, host, port) for match in rule.when for regex in match.host)
        )

    def counts_as_done(self, call: Call, result: object) -> bool:
        """Whether a final result that is no error also satisfies its tool's `done_when`."""
        if self._contracts is None or call.tool is None:
            return True
        return fulfils(self._contracts.of(call.server, call.tool), result)

    def charges(self, action: Action, session: Session) -> Sequence[Charge]:
        """What the call would take from each limit that it falls under."""
        return () if self._tariff is None else self._tariff.charges(action, session)

    def decide(self, action: Action, session: Session, mask: Callable[[str], str] = str) -> Decision:
        """Raises `UndecidableError` if the rules have no single answer.

        Rego may make its ids from the arguments, so they pass through `mask`.
        """
        if self._rego is not None and action.call.method in GOVERNED_METHODS:
            return self._decide(action, session, *self._rego.opinions(action, session, mask))
        if self._reads_arguments or not _AIMLESS.issuperset(action.effects):
            return self._decide(action, session)
        # With no argument and no target to look at, the same call always gets the same answer.
        call, session = action.call, self._matcher.narrowed(session)
        return self._decide_aimless(
            call.method, call.server, call.tool, action.effects, action.flags, session
        )

    def explain(self, action: Action, decision: Decision, mask: Callable[[str], str] = str) -> str:
        """Why the call was not allowed, and the narrowest way for a person to allow it.

        Nothing that `mask` would hide is quoted from the call.
        """
        return explain(action, decision, self._rulebook, self._file, mask)

    def treat(self, action: Action, session: Session, marks: Collection[Mark]) -> dict[Mark, Handling]:
        """What becomes of each finding in what `action` brought back. Those to ignore are left out."""
        return self._treatments.of(action, session, marks)

    @staticmethod
    def exemption(call: Call, fingerprints: Collection[str]) -> str:
        """The entry of `findings` that says that these are false alarms."""
        return exemption(call, fingerprints)

    def summary(self) -> dict[str, object]:
        rules = [rule for rule in self._rulebook.rules.values() if not rule.fixed]
        return {
            "digest": self.digest,
            "default": self._rulebook.default,
            "observing": self._observer is not None,
            "rules": len(rules),
            "tools": len(self._rulebook.tools),
            "asp": len(self._rulebook.asp),
            "rego": len(self._rulebook.rego),
        }

    def _find_declaration(self, server: str, tool: str) -> Declaration | None:
        found = self._tools.match(f"{server}/{tool}")
        return self._rulebook.tools[min(found)][1] if found else None

    def _decide(
        self, action: Action, session: Session, rego: "Ids" = (), observed: "Ids | None" = ()
    ) -> Decision:
        facts = self._matcher.facts(action, session)
        decision = self._with_rego(self._solver, facts, rego)
        if self._observer is None:
            return decision
        if observed is None:
            return replace(decision, observed=_FAILED)
        return replace(decision, observed=self._with_rego(self._observer, facts, observed))

    def _decide_by_name(
        self,
        method: str,
        server: str,
        tool: str | None,
        effects: tuple[Effect, ...],
        flags: frozenset[str],
        session: Session,
    ) -> Decision:
        return self._decide(Action(Call(method, server, tool), effects, flags), session)

    def _with_rego(self, solver: Solving, facts: Facts, rego: "Ids") -> Decision:
        """The solver hears only that there are ids. They then take the place of its word for them."""
        if not rego:
            return self._decision(solver, facts)
        meant = {f"rego({verdict})": ids for verdict, ids in rego}
        decision = self._decision(solver, facts._replace(atoms=(*facts.atoms, *meant)))
        named = (f"rego({verdict},{asp_string(id)})" for verdict, ids in rego for id in ids)
        obstacles = (id for word in decision.obstacles for id in (meant.get(word or "") or [word]))
        return replace(
            decision,
            rules=tuple(sorted({id for word in decision.rules for id in meant.get(word, [word])})),
            facts=(*decision.facts, *named),
            obstacles=tuple(dict.fromkeys(obstacles)),
        )

    def _decision(self, solver: Solving, facts: Facts) -> Decision:
        answer = solver.solve(facts.atoms, len(facts.parts))
        if answer.verdict == "allow":
            return Decision("allow", answer.rules, facts.atoms)
        caught = [*answer.hits, *((None, part) for part in answer.wanting)]
        winners = set(answer.rules)
        caught.sort(key=lambda hit: hit[0] not in winners)
        hits = tuple(Hit(rule, effect) for rule, part in caught for effect in facts.parts[part - 1])
        obstacles = (*answer.against, *([None] if answer.wanting else []))
        return Decision(answer.verdict, answer.rules, facts.atoms, hits, obstacles=obstacles)


def _extensions(rulebook: Rulebook, whole: Rulebook) -> "Extensions | None":
    if not rulebook.asp:
        return None
    from gatewright.policies.asp.extensions import read_extensions

    return read_extensions(rulebook.asp, whole.matches)


def _engines(enforced: Rulebook, whole: Rulebook, home: Path) -> "Engines":
    from gatewright.policies.rego.engines import Engines

    return Engines(enforced.rego, whole.rego, home, whole.rules)


def _solver(rulebook: Rulebook, extensions: "Extensions | None") -> Solving:
    try:
        return solver(rulebook, extensions)
    except UndecidableError as error:
        raise PolicyError(f"{extensions.files if extensions else 'the rules'}: {error}") from None
