"""The grounds on which a call is asked about: each rule and target. A grant for the session covers these."""

import os
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.policies import Action, Call, Decision, Effect, Policy, Session, name_words

# A tool that deletes one of these deletes all that it holds, so each is a question of its own.
_CONTAINERS = frozenset(
    """account all bucket cluster collection database db directory folder instance namespace organization
    project repo repository schema server stack table team volume workspace""".split()  # noqa: SIM905
)


class Ground(NamedTuple):
    rule: str | None  # None is the default
    kind: str  # of effect, for the default only: allowing it to read a file must not allow deleting it
    key: str  # what sort of thing `target` is. With no target, it is the tool or the method.
    target: tuple[str, ...]
    server: str  # empty for files and hosts, which are the same through any server


def grounds(call: Call, decision: Decision) -> list[Ground]:
    """An ask outranks the default, so an effect that only the default objects to is a ground of its own."""
    ruled = {hit.effect for hit in decision.hits if hit.rule is not None}
    hits = [hit for hit in decision.hits if hit.rule is not None or hit.effect not in ruled]
    found = [_ground(call, hit.rule, hit.effect) for hit in hits]
    heard = {ground.rule for ground in found}
    found += [_ground(call, rule, None) for rule in decision.rules or [None] if rule not in heard]
    return list(dict.fromkeys(found))


def series(policy: Policy, action: Action, session: Session) -> tuple[str, ...]:
    """What the deletions of one task have in common, so that they are one question.

    Empty for any other call.
    """
    effects = [effect for effect in action.effects if not effect.guessed]
    deletions = [effect for effect in effects if effect.kind == "delete"]
    if "destructive" not in action.flags or not deletions:
        return ()
    if not all(effect in deletions or effect.command[:1] == ("rm",) for effect in effects):
        return ()
    if any(effect.table or effect.unknown or os.path.isdir(effect.path or "") for effect in deletions):
        return ()
    if _CONTAINERS.intersection(word.removesuffix("s") for word in name_words(action.call.tool or "")):
        return ()
    if policy.decide(replace(action, flags=action.flags - {"destructive"}), session).verdict != "allow":
        return ()
    folders = sorted({os.path.dirname(effect.path) for effect in deletions if effect.path})
    return (action.call.server, action.call.tool or "", *folders)


def _ground(call: Call, rule: str | None, effect: Effect | None) -> Ground:
    kind = effect.kind if effect and rule is None else ""
    if effect and effect.unknown is None:
        if effect.path:
            return Ground(rule, kind, "path", (effect.path,), "")
        if effect.to:
            return Ground(rule, kind, "to", (effect.to,), call.server)
        if effect.host:
            port = "" if effect.port in (None, 80, 443) else f":{effect.port}"
            return Ground(rule, kind, "host", (effect.host + port,), "")
        if effect.command:
            return Ground(rule, kind, "command", effect.command, call.server)
        if effect.target:
            return Ground(rule, kind, "table" if effect.table else "target", (effect.target,), call.server)
    if call.tool is None:
        return Ground(rule, kind, "method", (call.method,), call.server)
    return Ground(rule, kind, "tool", (call.tool,), call.server)
