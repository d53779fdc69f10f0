"""Explains a recorded decision from the archived copy of the policy that made it."""

import functools
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.gateway.workbench.approval_lookup import Others
from gatewright.gateway.workbench.reproduction import Replay, Reproduction, State
from gatewright.policies import Document

_OWN_REASONS = {
    "gatewright/halted": "The session was halted.",
    "gatewright/definition": "The tool's definition holds text that the policy blocks.",
    "gatewright/held-tool": "The tool's definition had changed, and it was held.",
    "gatewright/network": "The sandbox or the proxy may not reach that host.",
    "gatewright/model": "The model's API takes only the user's own credential, and only to run the model.",
    "gatewright/publish": "The request would publish to a registry, or delete from a git remote.",
    "gatewright/request": "The request could not be read in just one way.",
    "gatewright/schema": "The arguments do not fit the tool's schema.",
    "gatewright/loop": "The same call had failed again and again.",
    "gatewright/error": "No verdict could be reached, so the call was refused.",
}

_turn = threading.Lock()
_reproduction = functools.lru_cache(maxsize=4)(Reproduction)


class RuleReason(NamedTuple):
    id: str
    reason: str  # empty if the policy gives none
    outranked: bool = False  # it fired too, but a stricter rule decided


class Explanation(NamedTuple):
    """All of its text comes from the log or the archive, so it is to be shown as text."""

    state: State
    why: str  # may be empty for `replayed`
    rules: tuple[RuleReason, ...]  # empty when the default decided
    observed: tuple[RuleReason, ...]  # those that would have decided, under a policy that only observes


def explain_recorded(home: Path, fields: Mapping[str, Any], others: Others = ()) -> Explanation | None:
    """Explains a decision receipt, or returns None for another kind. Thread-safe; checks no signature."""
    with _turn:
        reproduction = _reproduction(home, tuple(others))
        if (replay := reproduction.check(fields)) is None:
            return None
        policy = reproduction.policy(str(fields.get("policy")))
    document = None if isinstance(policy, Replay) else policy.document
    rules = [RuleReason(id, _reason(document, id)) for id in _ids(fields)]
    if replay.state == "replayed" and replay.derived:
        outranked = [id for id in replay.derived.outranked if id not in _ids(fields)]
        rules += [RuleReason(id, _reason(document, id), outranked=True) for id in outranked]
    observed = [RuleReason(id, _reason(document, id)) for id in _ids(fields.get("observed"))]
    return Explanation(replay.state, replay.why, tuple(rules), tuple(observed))


def _ids(holder: object) -> list[str]:
    ids = holder.get("rules") if isinstance(holder, Mapping) else None
    return [str(id) for id in ids] if isinstance(ids, list | tuple) else []


def _reason(document: Document | None, id: str) -> str:
    if document and id in document.rules:
        return document.rules[id].reason
    if document and id in document.limits:
        return document.limits[id] or "A limit had been reached."
    return _OWN_REASONS.get(id, "")
