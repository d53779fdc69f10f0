"""What goes into a receipt. The log signs what it is given, so everything is masked here first."""

import json
from typing import Any

import msgspec

from audit import Log
from policies import Action, Call, Decision, Effect, Session

LONGEST_VALUE = 256
LONGEST_TARGET = 4096
MOST_VALUES = 128
MOST_EFFECTS = 64
DEEPEST = 8

Record = dict[str, object]

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Records:
    def __init__(self, log: Log, session: str) -> None:
        self._digest, self._session = log.digest, session

    def decision(
        self, action: Action, decision: Decision, session: Session, policy: str, error: str | None
    ) -> Record:
        call = action.call
        record: Record = {
            "session": self._session,
            "principal": session.principal,
            "server": call.server,
            "method": call.method,
            "tool": call.tool,
            "verdict": decision.verdict,
            "rules": decision.rules,
            "policy": policy,
            "facts": decision.facts,
            "action": self._action(action, decision),
        }
        if session.task is not None:
            record["task"] = session.task
        if error is not None:
            record["error"] = error
        if decision.observed is not None:
            record["observed"] = {"verdict": decision.observed.verdict, "rules": decision.observed.rules}
        return record

    def result(
        self, call: Call, decision: int | None, outcome: str, micros: int, reply: bytes | None
    ) -> Record:
        record: Record = {
            "session": self._session,
            "server": call.server,
            "tool": call.tool,
            "decision": decision,
            "outcome": outcome,
            "micros": micros,
        }
        if reply is not None:
            record.update(digest=self._digest(reply), bytes=len(reply))
        return record

    def _action(self, action: Action, decision: Decision) -> Record:
        call = action.call
        effects = [effect for effect in action.effects if not effect.guessed]
        if hits := (decision.observed or decision).hits:
            # What a rule caught comes first, and is the only kind of guess that is worth keeping.
            effects = list(dict.fromkeys([*(hit.effect for hit in hits), *effects]))
        record: Record = {
            "arguments": self._masked(call.arguments, [MOST_VALUES], DEEPEST),
            "effects": list(map(_effect, effects[:MOST_EFFECTS])),
            "digest": self._digest(_encoded((call.method, call.server, call.tool, call.arguments))),
        }
        if len(effects) > MOST_EFFECTS:
            record["more_effects"] = len(effects) - MOST_EFFECTS
        return record

    def _masked(self, value: Any, budget: list[int], depth: int) -> object:
        """`value`, with a keyed digest in place of whatever is large or has no canonical form."""
        if isinstance(value, str):
            if _is_small(value):
                return value
        elif isinstance(value, (dict, list)):
            if depth and len(value) <= budget[0]:
                budget[0] -= len(value)
                if isinstance(value, list):
                    return [self._masked(item, budget, depth - 1) for item in value]
                if "$digest" not in value and all(map(_is_small, value)):
                    return {key: self._masked(item, budget, depth - 1) for key, item in value.items()}
        elif value is None or abs(value) < 2**53:
            return value
        data = _encoded(value)
        return {"$digest": self._digest(data), "bytes": len(data)}


def _effect(effect: Effect) -> Record:
    record: Record = {"kind": effect.kind}
    if effect.target or effect.unknown:
        targets = {"path": effect.path, "host": effect.host, "url": effect.url, "to": effect.to}
        targets |= {"command": " ".join(effect.command), "unknown": effect.unknown}
        record.update((key, _writable(text[:LONGEST_TARGET])) for key, text in targets.items() if text)
    if effect.guessed:
        record["guessed"] = True
    return record


def _is_small(text: str) -> bool:
    return len(text) <= LONGEST_VALUE and (text.isascii() or _writable(text) == text)


def _writable(text: str) -> str:
    """Without the half surrogate pairs that canonical JSON cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def _encoded(value: object) -> bytes:
    try:
        return _encode_sorted(value)
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
