"""Artifacts of the AI Runtime Evidence Protocol, wire version 0.2.

Each stage is reported only where a receipt shows it. In AIREP a missing artifact means "not known".
"""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

from gatewright.audit import canonical
from gatewright.audit.export.airep_chain import Artifact, Chain
from gatewright.audit.export.events import Event
from gatewright.audit.reader import Receipt

_VERBS = {"allow": "release", "ask": "escalate_to_human", "deny": "block"}

# What each type of artifact covers, and what it does not.
_SCOPES = {
    "decision": ("the verdict that the gateway signed for this call", "that the verdict was obeyed"),
    "control": ("that the call was released, since its ending came back", "the tool's own record of it"),
    "execution": (
        "how the call ended, as reported to the gateway",
        "what the tool really ran: the digest is of the action released, and a failed call may have acted",
    ),
    "effect": ("that the tool's own reply reported success", "any state outside that reply"),
}
_NEVER_COVERED = "that the export is complete, or was signed at the time that it names"


def artifacts(home: Path, events: Iterable[Event]) -> Iterator[Artifact]:
    chain = Chain(home)
    for event in events:
        if event.receipt.kind == "decision":
            for receipt in filter(None, (event.receipt, event.result)):
                chain.require_signed(receipt)
            yield from _lifecycle(chain, event)


def _lifecycle(chain: Chain, event: Event) -> Iterator[Artifact]:
    def stage(kind: str, receipt: Receipt, members: Artifact) -> Artifact:
        return chain.append(kind, {**_common(kind, event, receipt), **members})

    action = _digest(canonical.encode(event.action))
    decision = stage("decision", event.receipt, _decision(event, action))
    yield decision

    result = event.result
    has_reply = result is not None and "digest" in result.fields
    if result is None or not (has_reply or event.outcome == "ok"):
        return
    answers = {"decision_ref": _reference(decision)}
    instruction = {
        **answers,
        "instruction_id": str(uuid4()),
        "instruction_digest": _digest(event.receipt.line),
    }
    control = {
        "authorized_action_digest": action,
        "control_event": "dispatched",
        "boundary_side": "issuer",
        # Receipts do not show that the agent was confined, and an unconfined one shares the gateway's user.
        "authority": {"writable_by_controlled_system": True},
    }
    yield stage("control", result, instruction | control)

    # A withheld reply is recorded as an error, whatever the tool did.
    ending = {"ok": "executed", "error": None if event.is_withheld else "failed"}.get(event.outcome)
    if ending is None:
        return
    ran = {"executed_action_digest": action, "execution_event": ending}
    execution = stage("execution", result, instruction | ran)
    yield execution

    if ending == "executed" and has_reply:
        effect = {
            "execution_ref": _reference(execution),
            "observer_relationship": "same_executor",
            "observed_state": {
                "description": "The tool's reply reported success. Nothing else was observed."
            },
        }
        yield stage("effect", result, answers | effect)


def _decision(event: Event, action: str) -> Artifact:
    verdict = event.text("verdict")
    rules = event.rules or ["default"]
    place = _place(event.receipt)
    called = f"{event.text('server')}/{event.text('tool') or event.text('method')}"
    return {
        "input": {
            "input_ref": f"{place}#action",
            "input_digest": action,
            "digest_projection": "gatewright.recorded-action",
        },
        "claim": {"assertion": f"{called}: {verdict}", "basis": rules},
        "directive": {"verb": _VERBS.get(verdict, "defer"), "policy_basis": rules},
        "output": {"result_ref": place, "result_digest": _digest(event.receipt.line)},
    }


def _common(kind: str, event: Event, receipt: Receipt) -> Artifact:
    covers, does_not_cover = _SCOPES[kind]
    source = {"type": "other", "ref": _place(receipt), "content_hash": _digest(receipt.line)}
    call = {name: event.text(name) for name in ("session", "principal", "server", "tool", "policy")}
    return {
        "subject": {"producer": "gatewright", "timestamp_utc": receipt.time},
        "scope": {"covers": [covers], "does_not_cover": [does_not_cover, _NEVER_COVERED]},
        "evidence": [{**source, "resolvable": False}],  # the reader may not have the log
        "profiles": {
            "gatewright.call": {**call, "seq": event.receipt.seq, "outcome": event.outcome, **event.observed}
        },
    }


def _reference(artifact: Artifact) -> dict[str, Any]:
    return {name: artifact[name] for name in ("chain_id", "record_id")}


def _place(receipt: Receipt) -> str:
    return f"gatewright:receipt/{receipt.fields['key']}/{receipt.seq}"


def _digest(data: bytes) -> str:
    return f"sha256:{sha256(data).hexdigest()}"
