"""What a person is shown about a call.

The gateway's words start in the first column. Whatever the agent or a server chose is masked, in
quotes that it cannot close and with no way to break the line.
"""

import itertools
import json
import re
from collections.abc import Iterator, Sequence

from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.grant_scope import Ground
from gatewright.gateway.gate.masking import CallMask, mask_name
from gatewright.gateway.gate.records import MAX_SOURCE_LENGTH
from gatewright.gateway.gate.taint.evidence import Evidence, passage_ids
from gatewright.gateway.gate.wording import dismiss_command
from gatewright.gateway.system.terminal import visible
from gatewright.policies import Action, Decision, Effect, Policy

MAX_EFFECTS = 12
MAX_VALUES = 40
MAX_NAME_LENGTH = 200
MAX_VALUE_LENGTH = 2000
MAX_QUOTE_LENGTH = 240
MAX_LOSSES = 3
MAX_LOSS_LENGTH = 400
ALL_VALUES = 6000  # once they have taken this many characters, each is cut as short as a name

SERIES = "more deletions of this kind by this tool, until your next prompt or for 15 minutes"

_DOING = {"send": "send to", "admin": "give rights to", "exec": "run", "opaque": "act on"}
# Letters and marks that count as printable, but that draw nothing.
BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_PADDING = re.compile(" {9,}")  # enough of it would push what follows to the start of a wrapped line


def question(
    policy: Policy, case: Case, widening: Sequence[Ground], *, is_series: bool, is_for_user: bool = True
) -> str:
    """Its first two lines say what the call would do, and why that is in doubt: clients fold the rest."""
    action = case.action
    decision = case.decision
    call = action.call
    mask = CallMask(call, MAX_SOURCE_LENGTH)
    caught = [hit.effect for hit in decision.hits]
    effects = list(dict.fromkeys([*caught, *(effect for effect in action.effects if not effect.guessed)]))
    reasons = [_reason(policy, action, rule) for rule in decision.rules or [None]]
    if case.door_reason:
        reasons[-1] = visible(mask(case.door_reason))
    sections = {
        "Why you are asked:": reasons,
        "What it would do:": _some([_effect(e, mask) for e in effects[:MAX_EFFECTS]], len(effects)),
        "Allowing it also covers:": [SERIES] if is_series else [],
        "Allowing it for the session covers:": _some(
            [_ground(ground, mask) for ground in widening[:MAX_EFFECTS]], len(widening)
        ),
        "It can be remembered for the project:": [_literal(case.project)]
        if case.can_be_remembered and is_for_user
        else [],
        "Its arguments, in the agent's words:": _arguments(call.arguments, mask),
    }
    called = f"{_quoted(call.tool or call.method, mask)} on {_quoted(call.server, mask)}"
    lines = [f"Gatewright: allow {called}{_gist(action, effects, mask)}?"]
    lines += [
        *evidence_lines(case.evidence, mask),
        *loss_lines(action, mask),
        *blind_spot_lines(action, mask),
    ]
    for title, entries in sections.items():
        if entries:
            lines += [title, *(f"  {entry}" for entry in entries)]
    if is_for_user and passage_ids(case.evidence):
        lines += [
            "If that text is harmless, say so for good:",
            f"  {dismiss_command(passage_ids(case.evidence))}",
        ]
    return "\n".join(lines)


def evidence_lines(evidence: Sequence[Evidence], mask: CallMask) -> list[str]:
    notes = sorted((each for each in evidence if each.note), key=lambda each: each.flag != "secret_leaving")
    return [visible(mask(each.note)[:MAX_LOSS_LENGTH]) for each in notes[:1]] + _passage_lines(evidence)


def _passage_lines(evidence: Sequence[Evidence]) -> list[str]:
    """The passage behind a call, with its source."""
    for each in evidence:
        if each.passage is None:
            continue
        source = _literal(each.passage.source)
        if each.passage.quote:
            quote = _literal(_around(each.value, each.passage.quote))
            return [f"It may come from someone else's text, in {source}: {quote}"]
        if each.passage.keys:
            return [f"It may come from someone else's text, in {source}."]
        return [f"The agent has read text from {source} that could not be checked."]
    return []


def loss_lines(action: Action, mask: CallMask) -> list[str]:
    shown = [_literal(mask(loss.what)[:MAX_LOSS_LENGTH]) for loss in action.losses[:MAX_LOSSES]]
    more = f", and {len(action.losses) - MAX_LOSSES:,} more" if len(action.losses) > MAX_LOSSES else ""
    return [f"It would lose {', '.join(shown)}{more}."] if shown else []


def blind_spot_lines(action: Action, mask: CallMask) -> list[str]:
    return [visible(mask(each)[:MAX_LOSS_LENGTH]) for each in action.blind_spots[:1]]


def _around(value: str, quote: str) -> str:
    if len(quote) <= MAX_QUOTE_LENGTH:
        return quote
    position = max(quote.lower().find(value.lower()), 0) if value else 0
    start = max(0, min(position - MAX_QUOTE_LENGTH * 2 // 3, len(quote) - MAX_QUOTE_LENGTH))
    end = start + MAX_QUOTE_LENGTH
    return ("…" if start else "") + quote[start:end] + ("…" if end < len(quote) else "")


def _gist(action: Action, effects: Sequence[Effect], mask: CallMask) -> str:
    script = action.call.arguments.get("command")
    if isinstance(script, str) and any(effect.command for effect in effects):
        return f" to run {_quoted(script, mask)}"
    aimed = [effect for effect in effects if effect.target and not effect.guessed]
    if aimed:
        more = f" and {len(aimed) - 1:,} more" if len(aimed) > 1 else ""
        return f" to {_DOING.get(aimed[0].kind, aimed[0].kind)} {_quoted(aimed[0].target, mask)}{more}"
    targets = [target for consequence in action.consequences for target in consequence.targets]
    if targets:
        return f" with {', '.join(_quoted(target, mask) for target in targets[:3])}"
    return ""


def _reason(policy: Policy, action: Action, rule: str | None) -> str:
    # With no hits, an explanation is a heading and the rule's reason, and quotes nothing of the call.
    explanation = policy.explain(action, Decision("ask", (rule,) if rule else ()))
    return visible(mask_name(" ".join(explanation.partition("\n")[2].split()))[:MAX_VALUE_LENGTH])


def _effect(effect: Effect, mask: CallMask) -> str:
    kind = "something that cannot be told in advance" if effect.kind == "opaque" else effect.kind
    if effect.unknown is not None:
        return f"{kind}, with a target that cannot be told"
    if not effect.target:
        return kind
    target = _quoted(effect.target, mask) + (" and all that is in it" if effect.tree else "")
    return f"an argument could name {target}" if effect.guessed else f"{kind}: {target}"


def _ground(ground: Ground, mask: CallMask) -> str:
    rule = f"rule {visible(ground.rule)}" if ground.rule else f"the default on {ground.kind or 'calls'}"
    name = "recipient" if ground.key == "to" else ground.key
    target = f"the {name} {_quoted(' '.join(ground.target), mask)}"
    if ground.key in ("tool", "method"):
        return f"{rule}, for what {target} does with no named target"
    return f"{rule}, for any call with {target}"


def _arguments(arguments: object, mask: CallMask) -> list[str]:
    lines, room, leaves = [], ALL_VALUES, _leaves(arguments)
    for name, value in itertools.islice(leaves, MAX_VALUES):
        if isinstance(value, str):
            shown = _quoted(value, mask, MAX_VALUE_LENGTH if room > 0 else MAX_NAME_LENGTH)
        else:
            shown = mask(json.dumps(value))[:MAX_NAME_LENGTH]
        room -= len(shown)
        lines.append(f"{_quoted(name, mask)}: {shown}")
    return _some(lines, len(lines) + sum(1 for _ in leaves))


def _leaves(arguments: object) -> Iterator[tuple[str, object]]:
    """Level by level, so that a long list cannot push a later argument out of sight."""
    level = [("", arguments)]
    while level:
        below: list[tuple[str, object]] = []
        for name, value in level:
            if isinstance(value, dict) and (value or value is arguments):
                above = f"{_stem(name)}." if name else ""
                below += [(above + key, member) for key, member in value.items()]
            elif isinstance(value, list) and value:
                below += [(f"{_stem(name)}[{index}]", item) for index, item in enumerate(value)]
            else:
                yield name, value
        level = below


def _stem(name: str) -> str:
    """A long name is not repeated for each member, and not cut either: half a secret escapes the mask."""
    return name if len(name) <= MAX_NAME_LENGTH else "…"


def _quoted(text: str, mask: CallMask, longest: int = MAX_NAME_LENGTH) -> str:
    if len(text) > MAX_SOURCE_LENGTH:
        return f"({len(text):,} characters, NOT SHOWN)"
    if len(text := mask(text)) <= longest:
        return _literal(text)
    half = longest // 2
    return f"{_literal(text[:half])} ({len(text) - 2 * half:,} characters NOT SHOWN) {_literal(text[-half:])}"


def _literal(text: str) -> str:
    text = visible(json.dumps(text, ensure_ascii=False))
    text = BLANKS.sub(lambda blank: ascii(blank[0])[1:-1], text)
    return _PADDING.sub(lambda run: f"\\x20{{{len(run[0])}}}", text)


def _some(lines: list[str], total: int) -> list[str]:
    return [*lines, f"({total - len(lines):,} more NOT SHOWN)"] if total > len(lines) else lines
