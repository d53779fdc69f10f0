"""The words of a refusal: its rule, its reason, and the narrowest way to allow the call."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from policies.call import Action, Call, Decision, Effect
from policies.language.rules import Rulebook
from policies.matching.globs import escape

MOST_SHOWN = 6


def explain(action: Action, decision: Decision, rulebook: Rulebook, file: Path | None) -> str:
    outcome = "refused this call" if decision.verdict == "deny" else "needs a person's approval for this call"
    lines = [f"Gatewright {outcome}, and it did not run."]
    for id in decision.rules:
        rule = rulebook.rules.get(id)
        reason = rule.reason if rule else "It is one of the policy's ASP rules."
        lines.append(f"Rule {id}{': ' + reason if reason else '.'}{_caught(_effects(decision, id))}")
    if not decision.rules:
        lines.append(
            f"No rule allows it, and the default is {decision.verdict}.{_caught(_effects(decision, None))}"
        )
    return "\n".join([*lines, _remedy(action.call, decision, rulebook, file)])


def _effects(decision: Decision, rule: str | None) -> list[Effect]:
    """What the rule caught. Guesses are worth naming only when nothing certain was."""
    caught = [hit.effect for hit in decision.hits if hit.rule == rule]
    certain = {effect.target for effect in caught if not effect.guessed}
    return [effect for effect in caught if not (effect.guessed and effect.target in certain)]


def _caught(effects: Sequence[Effect]) -> str:
    described = list(
        dict.fromkeys(_describe(effect) for effect in effects if effect.target or effect.unknown)
    )
    more = f" and {len(described) - MOST_SHOWN} more" if len(described) > MOST_SHOWN else ""
    return f" ({'; '.join(described[:MOST_SHOWN])}{more})" if described else ""


def _describe(effect: Effect) -> str:
    if effect.unknown is not None:
        return f"{effect.kind} of an unknown target: {effect.unknown} gave nothing usable"
    target = _scalar((effect.host or effect.target)[:300])
    return f"an argument could name {target}" if effect.guessed else f"{effect.kind} {target}"


def _remedy(call: Call, decision: Decision, rulebook: Rulebook, file: Path | None) -> str:
    rules = [rulebook.rules.get(id) for id in decision.rules]
    if any(rule and rule.fixed for rule in rules):
        return "No policy can allow this. Ask the user to do it themselves."
    if None in rules:
        return "Do not work around it. Only the user can allow it, by changing that ASP rule."
    if decision.rules:
        section = "exceptions"
        entries = [f"{{rule: {_scalar(id)}, when: {_when(call, decision, id)}}}" for id in decision.rules]
    else:
        section, when = "rules", _when(call, decision, None)
        entries = [f"{{id: allow-{hashlib.sha256(when.encode()).hexdigest()[:6]}, allow: {when}}}"]
    where = str(file) if file else "a policy file (`gatewright policy init` makes one)"
    advice = f"Do not work around it. To allow it, the user can add this under `{section}:` in {where}"
    return "\n".join([advice, *(f"  - {entry}" for entry in entries)])


def _when(call: Call, decision: Decision, rule: str | None) -> str:
    """The narrowest match that is surely true of everything that `rule` caught."""
    caller = (
        {"tool": f"{call.server}/{call.tool}"}
        if call.tool
        else {"server": call.server, "method": call.method}
    )
    caller = {key: escape(name) for key, name in caller.items()}
    effects = [hit.effect for hit in decision.hits if hit.rule == rule]
    kinds: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for effect in effects:
        kinds.setdefault(_target(effect), []).append(effect.kind)
    # No allow on effects covers an opaque one, so that takes an allow of the whole call.
    if not 0 < len(kinds) <= MOST_SHOWN or (rule is None and any(e.kind == "opaque" for e in effects)):
        return _mapping({key: _scalar(name) for key, name in caller.items()})
    matches = [
        _mapping(
            {key: _scalar(name) for key, name in caller.items()}
            | {"effect": _listing(list(dict.fromkeys(names)))}
            | {key: _scalar(name) for key, name in target}
        )
        for target, names in kinds.items()
    ]
    return _listing(matches)


def _target(effect: Effect) -> tuple[tuple[str, str], ...]:
    if effect.path is not None:
        return (("path", escape(effect.path).replace("\\", "?")),)
    if effect.host is not None:
        return (("host", effect.host),)
    if effect.to is not None:
        return (("to", escape(effect.to)),)
    leading = [re.sub(r"\s", "?", escape(word)) or "*" for word in effect.command[:4]]
    return (("command", " ".join(leading)),) if leading else ()


def _mapping(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in fields.items()) + "}"


def _listing(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def _scalar(text: str) -> str:
    """As YAML that reads back as exactly `text`, on one line."""
    if re.fullmatch(r"[\w/][\w/.@+-]*", text) and text != "null":
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
