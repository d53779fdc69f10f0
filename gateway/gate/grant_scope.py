"""The grounds on which a call is asked about: each rule and target. A grant for the session covers these."""

from typing import NamedTuple

from gatewright.policies import Call, Decision, Effect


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
