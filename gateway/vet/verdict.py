"""Runs the rules in `verdict.lp` over the observations."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Literal, cast

import clingo
from msgspec import Struct

from gatewright.gateway.vet.observations import Observation

Verdict = Literal["admit", "review", "reject"]
POLICY = Path(__file__).with_name("verdict.lp")


class Reason(Struct, frozen=True):
    verdict: Verdict
    rule: str
    observation: Observation


def weigh(seen: Sequence[Observation], claims: Sequence[Collection[str]]) -> tuple[Verdict, list[Reason]]:
    """Returns the verdict and its reasons, the gravest first. `claims` are those of each step."""
    control = clingo.Control()
    control.add("\n".join([POLICY.read_text(encoding="utf-8"), *_facts(seen, claims)]))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        atoms = sorted(next(iter(models)).symbols(shown=True))
    [verdict] = (cast(Verdict, atom.arguments[0].name) for atom in atoms if atom.name == "verdict")
    return verdict, [
        Reason(cast(Verdict, atom.name), atom.arguments[1].name.replace("_", "-"), seen[number])
        for atom in atoms
        if atom.name != "verdict"
        for number in [atom.arguments[0].number]
    ]


def _facts(seen: Sequence[Observation], claims: Sequence[Collection[str]]) -> Iterator[str]:
    for step, each in enumerate(claims):
        yield from (f"declares({step},{claim})." for claim in each)
    for number, observation in enumerate(seen):
        yield f"saw({number},{observation.kind},{observation.step})."
        yield from (f"is({number},{trait})." for trait in observation.traits)
