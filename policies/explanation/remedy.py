"""The narrowest lines that a person can paste into a policy to allow a refused call."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import Call, Decision, Effect
from gatewright.policies.explanation.ownership import whom_to_ask
from gatewright.policies.language.rules import RegoServer, Rule, Rulebook
from gatewright.policies.matching.facts import asp_string
from gatewright.policies.matching.globs import escape_glob

MAX_REMEDY_ITEMS = 12  # targets, and pinned arguments
MAX_PINNED_LENGTH = 300

_ADVICE = "Do not work around it."


def remedy(
    call: Call, decision: Decision, rulebook: Rulebook, file: Path | None, mask: Callable[[str], str]
) -> str:
    ids = [id for id in decision.obstacles if id is not None]
    rules = [rulebook.rules[id] for id in ids if id in rulebook.rules]
    if any(rule.fixed for rule in rules):
        return "No policy can allow this. Ask the user to do it themselves."
    for rule in rules:
        if whom_to_ask(rule):
            return f"{_ADVICE} {whom_to_ask(rule)}"
    if len(rules) < len(ids):
        written = language_of([id for id in ids if id not in rulebook.rules], decision, rulebook)
        return f"{_ADVICE} Only the user can allow it, by changing the policy's {written}."
    # In these two cases the only match that is sure to fit would lift the rule from the whole tool.
    if unknown := next((hit.effect.unknown for hit in decision.hits if hit.effect.unknown), None):
        return (
            f"Call it again with a usable value for {unknown}, or have the user correct its `tools:` entry."
        )
    if len({hit.effect.target for hit in decision.hits}) > MAX_REMEDY_ITEMS:
        return f"{_ADVICE} A call with fewer targets is told how the user can allow them."
    targets = [hit.effect.host or hit.effect.target for hit in decision.hits]
    if any(mask(name) != name for name in (call.tool or call.method, *targets)):
        return f"{_ADVICE} A call that names no secret is told how the user can allow it."
    sections = {
        "exceptions": [
            f"{{rule: {yaml_scalar(_as_written(rule))}, when: {_when(call, decision, rule, mask)}}}"
            for rule in rules
        ]
    }
    if None in decision.obstacles:
        when = _when(call, decision, None, mask)
        sections["rules"] = [f"{{id: allow-{hashlib.sha256(when.encode()).hexdigest()[:6]}, allow: {when}}}"]
    where = str(file) if file else "a policy file (`gatewright policy init` makes one)"
    lines: list[str] = []
    for section, entries in sections.items():
        if entries:
            first = f"{_ADVICE} To allow it, the user can add this under `{section}:` in {where}"
            lines += [f"and this under `{section}:`" if lines else first, *(f"  - {e}" for e in entries)]
    return "\n".join(lines)


def _as_written(rule: Rule) -> str:
    """Without the `#layer` that tells it from another layer's rule of the same id."""
    return rule.id.partition("#")[0]


def language_of(ids: Sequence[str], decision: Decision, rulebook: Rulebook) -> str:
    """Where to find rules that are not in the YAML."""
    places = (piece.url if isinstance(piece, RegoServer) else str(piece.path) for piece in rulebook.rego)
    rego = f"Rego rules, in {', '.join(dict.fromkeys(places))}"
    if not rulebook.rego or not rulebook.asp:
        return rego if rulebook.rego else "ASP rules"
    if not decision.facts:
        return f"ASP rules or its {rego}"
    in_rego = [any(f"rego({v},{asp_string(id)})" in decision.facts for v in ("deny", "ask")) for id in ids]
    return rego if all(in_rego) else f"ASP rules and its {rego}" if any(in_rego) else "ASP rules"


def exemption(call: Call, fingerprints: Collection[str]) -> str:
    return f"{{when: {_mapping(_caller(call))}, exempt: [{', '.join(fingerprints)}]}}"


def yaml_scalar(text: str) -> str:
    """As YAML that reads back as exactly `text`, on one line."""
    if re.fullmatch(r"[\w/][\w/.@+-]*", text) and text != "null":
        return text
    return _quoted(text)


def _caller(call: Call) -> dict[str, str]:
    if call.tool is not None:
        return {"tool": _glob(f"{call.server}/{call.tool}")}
    return {"server": _glob(call.server), "method": _glob(call.method)}


def _when(call: Call, decision: Decision, rule: Rule | None, mask: Callable[[str], str]) -> str:
    """The narrowest match that is surely true of all that `rule` caught, or that the default did."""
    effects = [hit.effect for hit in decision.hits if hit.rule == (rule and rule.id)]
    caller = _caller(call)
    opaque = [effect for effect in effects if effect.kind == "opaque"]
    # The arguments that the rule tests, and all of them if they are the only clue to what the call does.
    selectors = [test.selector for match in (rule.when if rule else ()) for test in match.args]
    if any(not effect.target for effect in opaque):
        selectors += [Selector(key, (key,)) for key in call.arguments if re.fullmatch(r"[\w-]+", key)]
    if pinned := dict(_pinned(call, selectors[:MAX_REMEDY_ITEMS], mask)):
        caller["args"] = _mapping(pinned)
    # No allow on effects covers an opaque one, so that takes an allow of the whole call.
    if not effects or (opaque and rule is None):
        return _mapping(caller)
    kinds: dict[tuple[tuple[str, str], ...], dict[str, None]] = {}
    for effect in effects:
        kinds.setdefault(_target(effect), {})[effect.kind] = None
    return yaml_list(
        [_mapping(caller | {"effect": yaml_list([*names])} | dict(target)) for target, names in kinds.items()]
    )


def _pinned(
    call: Call, selectors: Sequence[Selector], mask: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    for selector in selectors:
        match selector.find_with_gaps(call.arguments):
            case [str() | int() as secret] if mask(str(secret)) != str(secret):
                continue
            case [str(text)] if len(text) <= MAX_PINNED_LENGTH and _can_be_pinned(text):
                value = _quoted(text)
            case [bool() | int() | float() as number] if abs(number) < 1e100:
                value = json.dumps(number)
            case _:
                continue
        if mask(selector.text) == selector.text:
            yield yaml_scalar(selector.text.removeprefix("$.")), value


def _can_be_pinned(text: str) -> bool:
    return not text.isspace() and not re.search(r"[\ud800-\udfff]", text)


def _target(effect: Effect) -> tuple[tuple[str, str], ...]:
    if effect.path is not None:
        glob = escape_glob(effect.path)
        # A bare folder stands for all that is in it. With one character in brackets, it stands for itself.
        if glob == effect.path and not effect.tree and os.path.isdir(glob):
            glob = re.sub(r"[^/\]!^](?=[/\]!^]*\Z)", r"[\g<0>]", glob)
        return (("path", yaml_scalar(_spellable(glob))),)
    if effect.host is not None:
        host = effect.host if effect.host.startswith("[") else escape_glob(effect.host)
        return (("host", yaml_scalar(host if effect.port in (None, 80, 443) else f"{host}:{effect.port}")),)
    if effect.to is not None:
        return (("to", _glob(effect.to)),)
    if effect.table is not None:
        return (("table", _glob(effect.table)),)
    words = [
        re.sub(r"\[\s\]|\s", "?", escape_glob(word)) or "*" for word in effect.command[:MAX_REMEDY_ITEMS]
    ]
    return (("command", yaml_scalar(_spellable(" ".join(words)))),) if words else ()


def _glob(text: str) -> str:
    return yaml_scalar(_spellable(escape_glob(text)))


def _spellable(glob: str) -> str:
    """YAML has no way to write half a surrogate pair, which is matched as U+FFFD."""
    return re.sub(r"[\ud800-\udfff]", "\ufffd", glob)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def _mapping(fields: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in fields.items()) + "}"


def yaml_list(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
