"""Finds the limits that a call falls under, and how much it would take from each."""

import functools
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from msgspec import Struct

from gatewright.policies.amounts import EXACT, is_amount
from gatewright.policies.asp.extensions import Extensions
from gatewright.policies.asp.solver import Solver
from gatewright.policies.call import Action, Session
from gatewright.policies.language.rules import Limit, Rule, Rulebook
from gatewright.policies.matching.comparisons import as_number
from gatewright.policies.matching.facts import Matcher


class Charge(Struct, frozen=True):
    limit: Limit
    amount: Decimal | None  # None if the call gives no usable amount


class LimitMatcher:
    """Finds the limits on a call. Each is solved as a deny rule, so it applies just where one would fire."""

    def __init__(self, limits: Collection[Limit]) -> None:
        self._limits = {limit.id: limit for limit in limits}
        rulebook = Rulebook(rules={limit.id: Rule(limit.id, "deny", limit.when) for limit in limits})
        self._matcher = Matcher(rulebook.every_match(), lists_did=False)
        self._solver = Solver(rulebook, Extensions())

    def charges(self, action: Action, session: Session) -> list[Charge]:
        facts = self._matcher.facts(action, session)
        applying = (self._limits[id] for id in self._solver.solve(facts.atoms, len(facts.parts)).rules)
        return [Charge(limit, _amount(limit, action.call.arguments)) for limit in applying]


def _amount(limit: Limit, arguments: Mapping[str, Any]) -> Decimal | None:
    if limit.sum is None:
        return Decimal(1)
    numbers = [as_number(value) for value in limit.sum.find_with_gaps(arguments)]
    amounts = [number for number in numbers if number is not None and is_amount(number)]
    return functools.reduce(EXACT.add, amounts) if amounts and len(amounts) == len(numbers) else None
