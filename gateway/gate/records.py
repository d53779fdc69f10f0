"""What goes into a receipt. The log signs what it is given, so everything is masked here first."""

import functools
import json
from collections.abc import Mapping
from typing import Any

import msgspec

from gatewright.audit import Log
from gatewright.detectors import Finding
from gatewright.gateway.gate import wording
from gatewright.gateway.gate.case import Case
from gatewright.gateway.gate.masking import MASKED, CallMask, mask_name
from gatewright.gateway.gate.ruling import CallResult
from gatewright.gateway.gate.scanning import Passage
from gatewright.gateway.gate.session_state import SessionState
from gatewright.gateway.gate.taint.evidence import passage_ids
from gatewright.policies import Action, Call, Decision, Effect, Handling, Mark, Policy, Session, asp_string

MAX_VALUE_LENGTH = 256
MAX_TARGET_LENGTH = 4096
MAX_SOURCE_LENGTH = 1 << 16  # the longest argument that a target is made from
MAX_FINDINGS = 32
MAX_VALUES = 128
MAX_EFFECTS = 64
MAX_ALIASES = 4
MAX_DEPTH = 8

Record = dict[str, object]

_NAMING = ("server(", "tool(", "task(", "did(")
_TARGETS = ("path", "host", "url", "to", "command", "table", "unknown")
_URGENCY = ("block", "redact", "warn", "pass", "exempt")
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class Records:
    def __init__(self, log: Log, state: SessionState) -> None:
        self._digest = log.digest
        self._state = state
        self._folders: tuple[str, ...] | None = None  # as last recorded

    def decision(self, case: Case, session: Session, policy: Policy) -> Record:
        call, decision = case.action.call, case.decision
        record: Record = {
            "session": self._state.name,
            "principal": mask_name(session.principal),
            "server": mask_name(call.server),
            "method": mask_name(call.method),
            "tool": call.tool and mask_name(call.tool),
            "verdict": decision.verdict,
            "rules": decision.rules,
            "policy": policy.digest,
            "facts": _facts(decision.facts),
            "action": self._action(case.action, case.digest, decision),
        }
        # Most small calls name no file, and are spared the bytes.
        if call.folders is not self._folders or any(effect.path for effect in case.action.effects):
            self._folders = call.folders
            record["folders"] = _folders(call.folders)
        layers = policy.layers_of(decision.rules) if policy.layers else None
        if layers:
            record["layers"] = layers
        if session.claims:
            record["claims"] = _claims(session.claims)
        if session.task is not None:
            record["task"] = mask_name(session.task)
        if case.permit is not None:
            record["approval"] = case.permit.id
        if case.evidence and decision.verdict != "allow" and (passages := passage_ids(case.evidence)):
            record["passages"] = passages
        if case.continues is not None:
            record["continues"] = case.continues
        if case.error is not None:
            record["error"] = case.error
        if decision.observed is not None:
            record["observed"] = _observed(decision.observed)
        return record

    def digest(self, action: Action) -> str:
        """The same for every spelling of one act, and for no two different acts."""
        call, spellings = action.call, action.spellings
        arguments = _respelt(call.arguments, spellings) if spellings else call.arguments
        # The same words reach other files from another folder, or once a link has been changed.
        files = sorted({(e.kind, e.path) for e in action.effects if e.path and not e.guessed})
        return self._digest(
            _encoded((call.method, call.server, call.tool, arguments, files, bool(spellings)))
        )

    def result(self, result: CallResult, micros: int) -> Record:
        call = result.ruling.call
        record: Record = {
            "session": result.ruling.session or self._state.name,
            "server": mask_name(call.server),
            "tool": call.tool and mask_name(call.tool),
            "decision": result.ruling.receipt,
            "outcome": result.outcome,
            "micros": micros,
        }
        if isinstance(result.reply, bytes):
            record.update(digest=self._digest(result.reply), bytes=len(result.reply))
        elif result.reply is not None:
            record.update(digest=result.reply.digest(), bytes=result.reply.size)
        if result.labels:
            record["labels"] = sorted(result.labels)
        if result.exited_zero:
            record["exit"] = 0
        return record

    def model_request(self, url: str, body: bytes) -> Record:
        return {
            "session": self._state.name,
            "server": self._state.server,
            "url": _writable(mask_name(url)[:MAX_TARGET_LENGTH]),
            "digest": self._digest(body),
            "bytes": len(body),
        }

    def scan(
        self, call: Call, passage: Passage, handlings: Mapping[Mark, Handling], *, withheld: bool
    ) -> Record:
        found = [(finding, mark) for finding, mark in passage.marked_findings() if mark in handlings]
        # What was acted on comes first, so that a flood of harmless findings cannot push it out.
        found.sort(key=lambda pair: _URGENCY.index(handlings[pair[1]].intended))
        record: Record = {
            "session": self._state.name,
            "server": mask_name(call.server),
            "method": mask_name(call.method),
            "tool": call.tool and mask_name(call.tool),
            "channel": passage.channel,
            "findings": [_finding(f, mark, handlings[mark]) for f, mark in found[:MAX_FINDINGS]],
            "withheld": withheld,
        }
        if len(found) > MAX_FINDINGS:
            record["more_findings"] = len(found) - MAX_FINDINGS
        if passage.defines and (name := call.arguments.get("name")):
            record["name"] = mask_name(name)[:MAX_VALUE_LENGTH]
        if alarms := [mark for _, mark in found if handlings[mark].intended != "exempt"]:
            record["exemption"] = wording.exemption(call, alarms)
        return record

    def _action(self, action: Action, digest: str, decision: Decision) -> Record:
        call = action.call
        effects = [effect for effect in action.effects if not effect.guessed]
        if hits := (decision.observed or decision).hits:
            # What a rule caught comes first, and is the only kind of guess that is worth keeping.
            effects = list(dict.fromkeys([*(hit.effect for hit in hits), *effects]))
        # A long value is recorded as a digest, so it can leak only through a target that was made from it.
        aimed = any(effect.target for effect in effects)
        mask = CallMask(call, MAX_SOURCE_LENGTH if aimed else MAX_VALUE_LENGTH)
        record: Record = {
            "arguments": self._masked(
                call.arguments, mask if mask.secrets else None, [MAX_VALUES], MAX_DEPTH
            ),
            "effects": [_effect(effect, mask) for effect in effects[:MAX_EFFECTS]],
            "digest": digest,
        }
        if len(effects) > MAX_EFFECTS:
            record["more_effects"] = len(effects) - MAX_EFFECTS
        if action.returns:
            record["returns"] = sorted(action.returns)
        if action.trusted:
            record["trusted"] = True
        return record

    def _masked(self, value: Any, mask: CallMask | None, budget: list[int], depth: int) -> object:
        """`value` without its secrets, and with a keyed digest for what is large or has no canonical form."""
        if isinstance(value, str):
            if _is_small(value):
                return mask(value) if mask else value
        elif isinstance(value, (dict, list)):
            if depth and len(value) <= budget[0]:
                budget[0] -= len(value)
                if isinstance(value, list):
                    return [self._masked(item, mask, budget, depth - 1) for item in value]
                secret_key = mask and any(mask(key) != key for key in value)
                if "$digest" not in value and not secret_key and all(map(_is_small, value)):
                    return {key: self._masked(item, mask, budget, depth - 1) for key, item in value.items()}
        elif value is None or abs(value) < 2**53:
            return MASKED if mask and str(value) in mask.secrets else value
        data = _encoded(value)
        return {"$digest": self._digest(data), "bytes": len(data)}


@functools.lru_cache(maxsize=1024)
def _facts(facts: tuple[str, ...]) -> tuple[str, ...]:
    """The names of matches are the policy's own, and Rego's ids have been masked already."""
    return tuple(_masked_fact(fact) if fact.startswith(_NAMING) else fact for fact in facts)


def _masked_fact(fact: str) -> str:
    """Only the name is masked, so that it is still a fact."""
    predicate, _, name = fact.removesuffix('")').partition('("')
    return fact if (masked := mask_name(name)) == name else f"{predicate}({asp_string(masked)})"


def _observed(decision: Decision) -> Record:
    record: Record = {"verdict": decision.verdict, "rules": decision.rules}
    if rego := [fact for fact in decision.facts if fact.startswith("rego(")]:
        record["facts"] = rego  # the rest are those of the decision itself
    return record


@functools.lru_cache(maxsize=256)
def _claims(claims: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(map(mask_name, claims)))


@functools.lru_cache(maxsize=16)
def _folders(folders: tuple[str, ...]) -> tuple[str, ...] | None:
    fits = sum(map(len, folders)) <= MAX_TARGET_LENGTH
    return tuple(_writable(mask_name(folder)) for folder in folders) if fits else None


def _finding(finding: Finding, mark: Mark, handling: Handling) -> Record:
    record: Record = {
        "kind": finding.kind,
        "name": _writable(mask_name(finding.name)[:MAX_VALUE_LENGTH]),
        "span": [finding.start, finding.end],
        "score": round(float(finding.score), 3),
        "fingerprint": mark[1],
        "done": handling.done,
    }
    if handling.intended != handling.done:
        record["observed"] = handling.intended
    return record


def _effect(effect: Effect, mask: CallMask) -> Record:
    record: Record = {"kind": effect.kind}
    if effect.target or effect.unknown:
        for key in _TARGETS:
            if target := getattr(effect, key):
                text = " ".join(target) if key == "command" else target
                record[key] = _writable(mask(text)[:MAX_TARGET_LENGTH])
    if effect.aliases:
        record["aliases"] = [
            _writable(mask(text)[:MAX_TARGET_LENGTH]) for text in effect.aliases[:MAX_ALIASES]
        ]
    if effect.tree:
        record["tree"] = True
    if effect.guessed:
        record["guessed"] = True
    return record


def _respelt(value: Any, spellings: Mapping[str, str]) -> object:
    """Each string is tagged, so that no argument can pose as another's canonical form."""
    if isinstance(value, str):
        return f"={spellings[value]}" if value in spellings else f"'{value}"
    if isinstance(value, list):
        return [_respelt(item, spellings) for item in value]
    if isinstance(value, dict):
        return {key: _respelt(member, spellings) for key, member in value.items()}
    return value


def _is_small(text: str) -> bool:
    return len(text) <= MAX_VALUE_LENGTH and _writable(text) == text


def _writable(text: str) -> str:
    """Without the half surrogate pairs that canonical JSON cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _encoded(value: object) -> bytes:
    try:
        return _encode_sorted(value)
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
