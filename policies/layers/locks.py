"""Keeps later declarations from hiding a call from a locked rule.

A later file may say that a tool has no effects, or that its results are to be trusted. So a call is also read
as the locking file would have read it, and whatever a locked rule could care about is kept.
"""

import functools

from msgspec.structs import replace

from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import Action, Session
from gatewright.policies.language.rules import Lock, Rule, Rulebook
from gatewright.policies.matching.declarations import Declarations
from gatewright.policies.matching.facts import Matcher


class LockedView:
    """Calls, as the file that locked some rules declares them."""

    def __init__(self, lock: Lock) -> None:
        self._lock = lock
        self.declarations = Declarations(lock.tools)

    def restore(self, action: Action, as_locked: Action) -> Action:
        """Gives `action` back what the later declarations took from `as_locked`."""
        if self._lock.reads_history:
            returns = action.returns | as_locked.returns
            action = replace(action, returns=returns, trusted=action.trusted and as_locked.trusted)
        if not self._could_catch(as_locked):
            return action
        if all(effect.guessed for effect in as_locked.effects):
            return as_locked  # a first effect could satisfy an `unless`
        return replace(
            action,
            effects=tuple(dict.fromkeys([*action.effects, *as_locked.effects])),
            flags=action.flags | as_locked.flags,
            fixed=action.fixed & as_locked.fixed,
            runs=action.runs | as_locked.runs,
            consequences=tuple(dict.fromkeys([*action.consequences, *as_locked.consequences])),
            losses=tuple(dict.fromkeys([*action.losses, *as_locked.losses])),
            blind_spots=tuple(dict.fromkeys([*action.blind_spots, *as_locked.blind_spots])),
            outflows=tuple(dict.fromkeys([*action.outflows, *as_locked.outflows])),
            printed=tuple(dict.fromkeys([*action.printed, *as_locked.printed])),
        )

    def _could_catch(self, action: Action) -> bool:
        matcher, solver = self._engine
        facts = matcher.facts(action, Session())
        return bool(solver.solve(facts.atoms, len(facts.parts)).rules)

    @functools.cached_property
    def _engine(self) -> tuple[Matcher, Solver]:
        """The locked matches, for any caller and in any session."""
        when = tuple(
            replace(match, name=str(n), principal=(), task=(), did=(), claim=(), session=(), flag=())
            for n, match in enumerate(self._lock.when)
        )
        rulebook = Rulebook(rules={"locked": Rule("locked", "deny", when)})
        return Matcher(when, lists_did=False), Solver(rulebook, Extensions())
