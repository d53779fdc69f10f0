"""Builds Rego's `input` document from a call."""

import json
import re

from gatewright.policies.call import Action, Effect, Session, UndecidableError

FIELDS = ("method", "server", "tool", "arguments", "effects", "guesses", "session")
SESSION_FIELDS = ("labels", "did", "claims")

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")
_TARGETS = ("path", "host", "port", "url", "to", "command", "table", "tree", "unknown")


def document(action: Action, session: Session) -> bytes:
    call = action.call
    did = {name for entry in session.did for name in (entry, entry.partition("/")[2])}
    fields = {
        "method": call.method,
        "server": call.server,
        "tool": call.tool or "",
        "arguments": call.arguments,
        "effects": [_effect(effect) for effect in action.effects if not effect.guessed],
        "guesses": [_effect(effect) for effect in action.effects if effect.guessed],
        "session": {"labels": sorted(session.labels), "did": sorted(did), "claims": sorted(session.claims)},
    }
    try:
        text = _encode(fields)
    except (ValueError, RecursionError):
        raise UndecidableError("the arguments hold a number or a depth that Rego cannot be given") from None
    try:
        return text.encode()
    except UnicodeEncodeError:
        text = _HALF_A_PAIR.sub("\ufffd", text)  # as a server would read it
        json.loads(text, object_pairs_hook=_check_keys)
        return text.encode()


def _effect(effect: Effect) -> dict[str, object]:
    return {"kind": effect.kind} | {key: value for key in _TARGETS if (value := getattr(effect, key))}


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise UndecidableError("two names in the arguments would be one name to Rego")
