"""Explains a refusal: its rule, its reason, and the narrowest way to allow the call.

A *remedy* (`remedy.py`) is the lines that a person can paste into the policy. A *near miss*
(`near_misses.py`) is a rule that almost matched. Text from the call passes through a mask, so that no
secret is quoted.

Start with `explain`, below.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from gatewright.policies.call import Action, Decision, Effect
from gatewright.policies.explanation.ownership import of_layer
from gatewright.policies.explanation.remedy import language_of, remedy, yaml_scalar
from gatewright.policies.language.rules import Rulebook

MAX_EFFECTS_SHOWN = 6


def explain(
    action: Action, decision: Decision, rulebook: Rulebook, file: Path | None, mask: Callable[[str], str]
) -> str:
    outcome = "refused this call" if decision.verdict == "deny" else "needs a person's approval for this call"
    lines = [f"Gatewright {outcome}, and it did not run."]
    for id in decision.rules:
        rule = rulebook.rules.get(id)
        reason = (
            rule.reason if rule else f"It is one of the policy's {language_of([id], decision, rulebook)}."
        )
        layer = of_layer(rule) if rule else ""
        lines.append(
            f"Rule {id}{layer}{': ' + reason if reason else '.'}{_caught(_effects(decision, id), mask)}"
        )
    if not decision.rules:
        caught = _caught(_effects(decision, None), mask)
        lines.append(f"No rule allows it, and the default is {decision.verdict}.{caught}")
    return "\n".join([*lines, remedy(action.call, decision, rulebook, file, mask)])


def _effects(decision: Decision, rule: str | None) -> list[Effect]:
    """What the rule caught. Guesses are worth naming only when nothing certain was."""
    caught = [hit.effect for hit in decision.hits if hit.rule == rule]
    certain = {effect.target for effect in caught if not effect.guessed}
    return [effect for effect in caught if not (effect.guessed and effect.target in certain)]


def _caught(effects: Sequence[Effect], mask: Callable[[str], str]) -> str:
    described = list(
        dict.fromkeys(_describe(effect, mask) for effect in effects if effect.target or effect.unknown)
    )
    more = f" and {len(described) - MAX_EFFECTS_SHOWN} more" if len(described) > MAX_EFFECTS_SHOWN else ""
    return f" ({'; '.join(described[:MAX_EFFECTS_SHOWN])}{more})" if described else ""


def _describe(effect: Effect, mask: Callable[[str], str]) -> str:
    if effect.unknown is not None:
        return f"{effect.kind} of a target that cannot be told from {effect.unknown}"
    target = yaml_scalar(mask(effect.host or effect.target)[:300])
    return f"an argument could name {target}" if effect.guessed else f"{effect.kind} {target}"
