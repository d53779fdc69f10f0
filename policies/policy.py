"""A loaded policy: it reduces calls to actions, and decides them."""

import copy
import functools
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatewright.policies.actions.consequences import with_consequences
from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.actions.inference import certain_kinds
from gatewright.policies.actions.reduction import reduce_call
from gatewright.policies.archive.writing import MAX_ARCHIVE_BYTES, digest_of, document
from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import (
    GOVERNED_METHODS,
    KINDS,
    Action,
    Call,
    Decision,
    Effect,
    Handling,
    Hit,
    Kind,
    Mark,
    Session,
    UndecidableError,
)
from gatewright.policies.contracts import Contracts, fulfils
from gatewright.policies.controls import control_rules, reaching_controls
from gatewright.policies.explanation import explain
from gatewright.policies.explanation.remedy import exemption
from gatewright.policies.language.clients import catalogued_tool, every_declaration
from gatewright.policies.language.rules import Ignored, LayerName, Loaded, Rule, Rulebook, Signers
from gatewright.policies.language.signers import signers_for
from gatewright.policies.language.sources import SHIPPED, PolicyError, Sources, locate_policy
from gatewright.policies.layers.files import Layer, find_layers
from gatewright.policies.layers.locks import LockedView
from gatewright.policies.layers.project import with_project
from gatewright.policies.layers.stack import load_stack
from gatewright.policies.limits import Charge, LimitMatcher
from gatewright.policies.matching.declarations import Declarations
from gatewright.policies.matching.facts import Facts, Matcher, asp_string
from gatewright.policies.matching.globs import names_host
from gatewright.policies.matching.patterns import Patterns
from gatewright.policies.matching.targets import Targets
from gatewright.policies.refusals import Refusals
from gatewright.policies.treatment import Treatments

if TYPE_CHECKING:
    from gatewright.policies.rego.engines import Engines, Ids

_UNTARGETED = frozenset(map(Effect, KINDS))  # the effects that name no target
_FAILED = Decision("deny", ("gatewright/error",))


class Policy:
    """A loaded policy. `reduce` says what a call would do, and `decide` whether it may."""

    def __init__(
        self,
        reference: str,
        home: Path,
        sources: Sources | None = None,
        layers: Sequence[Layer] | None = None,
    ) -> None:
        """Load a file, or a pack by name, or raise `PolicyError`. `home` is the gateway's own folder.

        Unless `layers` are given, they are those of this machine, without any project's.
        """
        sources = sources or Sources()
        self.layers = find_layers(home) if layers is None else tuple(layers)
        self.file = locate_policy(reference, Path()).absolute()
        self.broken_layers: list[Ignored] = []
        loaded = load_stack(reference, self.layers, sources)
        self._home = home
        self._sources = sources
        self.own_files = sources.paths  # all but projects'
        projects = [each.path for each in self.layers if each.name == "project" and each.path != self.file]
        try:
            self._build(self._with_projects(loaded, projects))
        except Exception as error:  # a stranger's file must not stop work, however it fails
            if not projects:
                raise
            self._build(loaded)
            self.broken_layers = [_broken(file, error) for file in projects]

    def guarding_anew(self) -> "Policy":
        """Returns the same rules with the controls as they are now. The files are not read again."""
        policy = copy.copy(self)
        policy._build(self._unguarded)
        return policy

    def _with_projects(self, loaded: Loaded, files: Sequence[Path]) -> Loaded:
        for number, file in enumerate(files):
            try:
                loaded = with_project(loaded, file, self._sources, f"project{number or ''}")
            except PolicyError as error:
                self.broken_layers.append(_broken(file, error))
        return loaded

    def _build(self, loaded: Loaded) -> None:
        self._unguarded = loaded
        home = self._home
        sources = self._sources
        controls = control_rules(home, self.own_files)
        # `whole` also holds the rules that are only observed.
        enforced = replace(loaded.enforced, rules=loaded.enforced.rules | controls)
        whole = replace(loaded.whole, rules=loaded.whole.rules | controls)
        self.loaded = loaded._replace(enforced=enforced, whole=whole)  # for this package's own tools
        self._rulebook: Rulebook = whole
        self._refusals = functools.cache(lambda: Refusals(enforced))

        extensions = _extensions(whole, whole)
        asp_reads = extensions.reads if extensions is not None else ()
        matches = whole.every_match()
        self._matcher = Matcher(matches, lists_did="did" in asp_reads)
        self._solver = _solver(whole, extensions)
        self._observer = None
        if loaded.enforced is loaded.whole:
            self.archive = document(sources, (whole, extensions), None)
        else:
            self._observer = self._solver
            enforced_extensions = _extensions(enforced, whole)
            self._solver = _solver(enforced, enforced_extensions)
            self.archive = document(sources, (enforced, enforced_extensions), (whole, extensions))
        if len(self.archive) > MAX_ARCHIVE_BYTES:
            raise PolicyError(
                f"{self.file}: with all that it includes, it is over {MAX_ARCHIVE_BYTES >> 20} MiB"
            )
        self.digest = digest_of(self.archive)

        self._rego = _engines(enforced, whole, home) if whole.rego else None
        self._treatments = Treatments(loaded)
        self._limits = LimitMatcher(enforced.limits.values()) if enforced.limits else None
        self._validated = Contracts(enforced) if enforced.validate or enforced.contracts else None
        self._typed = Contracts(replace(enforced, validate=True)) if enforced.rego else None
        books = [whole, *(Rulebook(contracts=lock.contracts) for lock in loaded.locks)]
        self._contracts = [Contracts(book) for book in books if book.contracts]
        self._locked_views = [LockedView(lock) for lock in loaded.locks if lock.tools != whole.tools]
        self.observes = enforced.observes
        # What happens when a tool's definition changes (a rug pull).
        self.repins_tools = whole.changed_tools == "repin"
        self.holds_tools = enforced.holds_tools
        self._signers = enforced.signed_tools if self.holds_tools else whole.signed_tools
        # A policy that only observes sends no turn back, but may still switch the check off.
        self.false_claims = enforced.false_claims or ("pass" if whole.false_claims == "pass" else "warn")

        of_limits = [match for limit in enforced.limits.values() for match in limit.when]
        of_invariants = [match for rule in whole.invariants.values() for match in (*rule.when, *rule.unless)]
        tests_vetting = any("unvetted" in match.flag for match in (*matches, *of_limits, *of_invariants))
        self.reads_vetting = tests_vetting or "flag" in asp_reads
        self._reads_arguments = any(match.args for match in matches)
        self._methods = Patterns((regex, True) for match in (*matches, *of_limits) for regex in match.method)
        of_controls = [match for rule in controls.values() for match in rule.when]
        self._controls = Targets(of_controls if whole.tools else [])
        self._decide_untargeted = functools.lru_cache(maxsize=1024)(self._decide_by_name)
        self.declared = Declarations(whole.tools).of

    def signers(self, server: str) -> Signers | None:
        """Whose signed manifests count for a server, if anyone's do."""
        return signers_for(self._signers, server) if self._signers else None

    def governs(self, method: str) -> bool:
        """Whether the policy decides requests of this method."""
        return method in GOVERNED_METHODS or (bool(self._methods) and bool(self._methods.match(method)))

    def reduce(self, call: Call) -> Action:
        """Works out what the call would do. Raises `UndecidableError` for one past the limits."""
        if call.tool is None:
            return with_consequences(reduce_call(call, None))
        declared = self.declared(call.server, call.tool)
        action = with_consequences(self._reduce(call, declared))
        for view in self._locked_views:
            as_locked = view.declarations.of(call.server, call.tool)
            if as_locked is not declared:
                action = view.restore(action, with_consequences(self._reduce(call, as_locked)))
        return action

    def _reduce(self, call: Call, declared: Declaration | None) -> Action:
        entry = catalogued_tool(call)
        undeclared = reduce_call(call, entry)
        if declared is None:
            return undeclared
        declaration = declared if entry is None else declared.over(entry)
        action = reduce_call(call, declaration)
        # A policy's own declaration must not hide an effect on the gateway's controls.
        hidden = reaching_controls(undeclared.effects, self._controls)
        trusted = bool(declared.returns) and "untrusted" not in declared.returns
        return replace(action, effects=tuple(dict.fromkeys([*action.effects, *hidden])), trusted=trusted)

    def always_refuses(self, call: Call, caller: Session) -> bool:
        """Whether the tool is refused to this caller, whatever its arguments and the session's state."""
        if call.tool is None or self._refusals().is_empty:
            return False
        return self._refusals().covers(call, caller, self._certain_kinds(call.server, call.tool))

    def _certain_kinds(self, server: str, tool: str) -> set[Kind]:
        """The effects that every call of the tool has, whichever way it comes to be reduced."""
        declared = self.declared(server, tool)
        if declared and declared.has_effects:
            return declared.certain_kinds()
        known = [each.certain_kinds() for each in every_declaration(server, tool)]
        return certain_kinds(tool).intersection(*known)

    def validates(self, call: Call) -> bool:
        """Whether the call's arguments must fit its tool's `inputSchema`."""
        if self._validated is None or call.tool is None:
            return False
        return bool(self._validated.of(call.server, call.tool).validate)

    def relies_on_types(self, call: Call) -> bool:
        """Whether Rego needs the arguments to fit their schema: to it, `["prod"]` is not `"prod"`."""
        if self._typed is None or call.tool is None:
            return False
        return bool(self._typed.of(call.server, call.tool).validate)

    def rules_naming(self, host: str, port: int) -> frozenset[str]:
        """The allow and ask rules that spell out this canonical host. A project vouches for none."""
        return frozenset(
            rule.id
            for rule in self._rulebook.rules.values()
            if rule.verdict != "deny" and rule.layer != "project"
            if any(names_host(regex, host, port) for match in rule.when for regex in match.host)
        )

    def counts_as_done(self, call: Call, result: object) -> bool:
        """Whether a final result that is no error also satisfies its tool's `done_when`."""
        if call.tool is None:
            return True
        return all(fulfils(contracts.of(call.server, call.tool), result) for contracts in self._contracts)

    def rule(self, id: str) -> Rule | None:
        """The rule behind an id in a decision, unless it is one of ASP, of Rego or of the gate."""
        return self._rulebook.rules.get(id)

    def layers_of(self, ids: Collection[str]) -> dict[str, LayerName]:
        """The layer of each of these rules and limits that is not the user's own."""
        entries = (self._rulebook.rules.get(id) or self._rulebook.limits.get(id) for id in ids)
        return {entry.id: entry.layer for entry in entries if entry and entry.layer != "user"}

    def approvers(self, decision: Decision) -> tuple[str, ...] | None:
        """Those whom every asking rule with `approvers` names. None if no such rule asks."""
        lists = [rule.approvers for rule in map(self.rule, decision.rules) if rule and rule.approvers]
        if not lists:
            return None
        return tuple(name for name in lists[0] if all(name in names for names in lists))

    def is_locked(self, decision: Decision) -> bool:
        """Whether a locked rule stands in the call's way."""
        rules = (self.rule(id) for id in decision.obstacles if id)
        return any(rule and rule.locked for rule in rules)

    @property
    def ignored(self) -> list[Ignored]:
        """What the policy's files say in vain, which the user should be told."""
        return [*self.broken_layers, *self.loaded.ignored]

    def charges(self, action: Action, session: Session) -> Sequence[Charge]:
        """What the call would take from each limit that it falls under."""
        if self._limits is None:
            return ()
        return self._limits.charges(action, session)

    def decide(self, action: Action, session: Session, mask: Callable[[str], str] = str) -> Decision:
        """Gives the verdict on an action. Raises `UndecidableError` if the rules have no single answer.

        Rego may make its ids from the arguments, so they pass through `mask`.
        """
        if self._rego is not None and action.call.method in GOVERNED_METHODS:
            return self._decide(action, session, *self._rego.opinions(action, session, mask))
        if self._reads_arguments or not _UNTARGETED.issuperset(action.effects):
            return self._decide(action, session)
        # With no argument and no target to look at, the same call always gets the same answer.
        call = action.call
        session = self._matcher.narrowed(session)
        return self._decide_untargeted(
            call.method, call.server, call.tool, action.effects, action.flags, session
        )

    def explain(self, action: Action, decision: Decision, mask: Callable[[str], str] = str) -> str:
        """Why the call was not allowed, and the narrowest way for a person to allow it.

        Nothing that `mask` would hide is quoted from the call.
        """
        file = None if self.file.is_relative_to(SHIPPED / "packs") else self.file
        return explain(action, decision, self._rulebook, file, mask)

    def treat(
        self, action: Action, session: Session, marks: Collection[Mark], needed: Collection[Mark] = ()
    ) -> dict[Mark, Handling]:
        """Says how to handle each finding in the action's result. Those to ignore are left out."""
        return self._treatments.of(action, session, marks, needed)

    @staticmethod
    def exemption(call: Call, fingerprints: Collection[str]) -> str:
        """Returns the `findings` entry that would mark these findings as false alarms."""
        return exemption(call, fingerprints)

    def summary(self) -> dict[str, object]:
        rules = [rule for rule in self._rulebook.rules.values() if not rule.fixed]
        return {
            "digest": self.digest,
            "default": self._rulebook.default,
            "observing": self.observes,
            "rules": len(rules),
            "tools": len(self._rulebook.tools),
            "asp": len(self._rulebook.asp),
            "rego": len(self._rulebook.rego),
        }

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

    def _with_rego(self, solver: Solver, facts: Facts, rego: "Ids") -> Decision:
        """Solves with a placeholder such as `rego(deny)` for Rego's ids, then puts the ids in its place."""
        if not rego:
            return self._decision(solver, facts)
        ids_of = {f"rego({verdict})": ids for verdict, ids in rego}
        decision = self._decision(solver, facts._replace(atoms=(*facts.atoms, *ids_of)))
        rules = {id for rule in decision.rules for id in ids_of.get(rule, [rule])}
        rego_facts = [f"rego({verdict},{asp_string(id)})" for verdict, ids in rego for id in ids]
        obstacles = [id for rule in decision.obstacles for id in (ids_of.get(rule or "") or [rule])]
        return replace(
            decision,
            rules=tuple(sorted(rules)),
            facts=(*decision.facts, *rego_facts),
            obstacles=tuple(dict.fromkeys(obstacles)),
        )

    def _decision(self, solver: Solver, facts: Facts) -> Decision:
        answer = solver.solve(facts.atoms, len(facts.parts))
        if answer.verdict == "allow":
            return Decision("allow", answer.rules, facts.atoms)
        # A part that needs an allow and has none is caught by the default, whose id is None.
        caught = [*answer.hits, *((None, part) for part in answer.wanting)]
        winners = set(answer.rules)
        caught.sort(key=lambda hit: hit[0] not in winners)
        hits = tuple(Hit(rule, effect) for rule, part in caught for effect in facts.parts[part - 1])
        obstacles: tuple[str | None, ...] = answer.against
        if answer.wanting:
            obstacles += (None,)
        return Decision(answer.verdict, answer.rules, facts.atoms, hits, obstacles=obstacles)


def _broken(file: Path, error: Exception) -> Ignored:
    return Ignored(str(file), f"this project's policy is broken, so none of it applies. {error}")


def _extensions(rulebook: Rulebook, whole: Rulebook) -> Extensions | None:
    if not rulebook.asp:
        return None
    from gatewright.policies.asp.extensions import read_extensions

    return read_extensions(rulebook.asp, whole.matches)


def _engines(enforced: Rulebook, whole: Rulebook, home: Path) -> "Engines":
    from gatewright.policies.rego.engines import Engines

    return Engines(enforced.rego, whole.rego, home, whole.rules)


def _solver(rulebook: Rulebook, extensions: Extensions | None) -> Solver:
    try:
        return Solver(rulebook, extensions or Extensions())
    except UndecidableError as error:
        raise PolicyError(f"{extensions.files if extensions else 'the rules'}: {error}") from None
