"""Events of the Open Cybersecurity Schema Framework.

A call is an API Activity, since a tool is an operation of a service, and the Security Control profile
says what the gate did about it. `status` is kept for how the call ended, so allowed never reads as ran.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from gatewright.audit import record
from gatewright.audit.export.events import Event, as_text
from gatewright.audit.index.query import decision_of

VERSION = "1.8.0"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNKNOWN = (0, "Unknown")
_FAILURE = (2, "Failure")
_ALLOWED = (1, "Allowed")
_DENIED = (2, "Denied")
_BLOCKED = (2, "Blocked")
_INFORMATIONAL = (1, "Informational")
_LOW = (2, "Low")
_MEDIUM = (3, "Medium")
_SEVERITIES = {"allow": _INFORMATIONAL, "ask": _LOW}

# A cancelled or pending call may have run, or not.
_STATUSES = {"ok": (1, "Success"), "error": _FAILURE, "refused": _FAILURE, "unapproved": _FAILURE}
_ACTIVITIES = {"delete": (4, "Delete"), "write": (3, "Update"), "read": (2, "Read")}


def translate(event: Event) -> dict[str, Any]:
    receipt = event.receipt
    specific = {"decision": _api_activity, "scan": _finding}.get(receipt.kind, _base_event)(event)
    metadata = {
        "version": VERSION,
        "product": {"name": "Gatewright", "vendor_name": "Gatewright"},
        "profiles": ["security_control"],
        "uid": record.leaf_hash(receipt.line + b"\n"),
        "sequence": receipt.seq,
        "correlation_uid": str(decision_of(receipt) or receipt.seq),
        "event_code": receipt.kind,
        "original_time": receipt.time,
    }
    origin = event.origin
    if origin:  # a seq is unique only within its log
        call = f"{origin.log}-{metadata['correlation_uid']}"
        metadata |= {"log_name": origin.replica, "correlation_uid": call}
    common = {"time": _milliseconds(receipt.time), "metadata": metadata, "unmapped": event.members}
    return {**specific, **_ending(event), **common}


def _api_activity(event: Event) -> dict[str, Any]:
    verdict = event.text("verdict")
    server = event.text("server") or "unknown"
    operation = event.text("tool") or event.text("method")
    actor: dict[str, Any] = {"session": {"uid": event.text("session")}}
    principal = event.text("principal")
    if principal:
        actor["user"] = {"name": principal}
    message = f"{server}/{operation}: {_worded(verdict, event.rules)}"
    severity = _SEVERITIES.get(verdict, _MEDIUM)
    if event.observed_verdict not in ("", verdict):
        message += f" (would {_worded(event.observed_verdict, event.observed_rules)})"
        severity = max(severity, _SEVERITIES.get(event.observed_verdict, _MEDIUM))
    return {
        **_class((6, "Application Activity"), (6003, "API Activity"), _activity(event)),
        **_control(event),
        **_named("severity", severity),
        "message": message,
        "actor": actor,
        "api": {"operation": operation, "service": {"name": server}},
        "src_endpoint": {"name": event.text("session") or "unknown"},
        "resources": [{"type": kind, "name": target} for kind, target in event.effects if target],
        "policy": {"uid": event.text("policy"), "data": {"rules": event.rules, **event.observed}},
    }


def _worded(verdict: str, rules: list[str]) -> str:
    return f"{verdict} by {', '.join(rules)}" if rules else verdict


def _activity(event: Event) -> tuple[int, str]:
    """The gravest effect, if all of them are among OCSF's."""
    kinds = {kind for kind, _ in event.effects}
    if not kinds <= _ACTIVITIES.keys():
        return 99, ", ".join(sorted(kinds))
    return next((activity for kind, activity in _ACTIVITIES.items() if kind in kinds), _UNKNOWN)


def _control(event: Event) -> dict[str, Any]:
    delayed = _UNKNOWN if event.is_handed_over else _DENIED, (14, "Delayed")
    action, disposition = {
        "allow": (_ALLOWED, _ALLOWED),
        "deny": (_DENIED, _BLOCKED),
        # An ask has a result only if the client's own prompt approved it.
        "ask": (_ALLOWED, (8, "Approved")) if event.result else delayed,
    }.get(event.text("verdict"), (_UNKNOWN, _UNKNOWN))
    return {**_named("action", action), **_named("disposition", disposition)}


def _finding(event: Event) -> dict[str, Any]:
    listed = event.receipt.fields.get("findings")
    found = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    kinds = sorted({as_text(each.get("kind")) for each in found})
    title = f"{', '.join(kinds)} from {event.text('server')}"
    if event.receipt.fields.get("withheld"):
        action = _DENIED
        disposition = _BLOCKED
    else:
        is_changed = any(each.get("done") in ("redact", "warn") for each in found)
        action = (4, "Modified") if is_changed else (3, "Observed")
        disposition = (15, "Detected")
    return {
        **_class((2, "Findings"), (2004, "Detection Finding"), (1, "Create")),
        **_named("action", action),
        **_named("disposition", disposition),
        **_named("severity", _MEDIUM),
        "message": title,
        "finding_info": {"uid": record.leaf_hash(event.receipt.line + b"\n"), "title": title, "types": kinds},
    }


def _base_event(event: Event) -> dict[str, Any]:
    return {
        **_class((0, "Uncategorized"), (0, "Base Event"), (99, event.receipt.kind)),
        **_named("severity", _INFORMATIONAL),
        "message": event.receipt.kind,
    }


def _ending(event: Event) -> dict[str, Any]:
    if not event.outcome:
        return {}
    ending = {**_named("status", _STATUSES.get(event.outcome, _UNKNOWN)), "status_code": event.outcome}
    return ending if event.micros is None else {**ending, "duration": round(event.micros / 1000)}


def _class(category: tuple[int, str], kind: tuple[int, str], activity: tuple[int, str]) -> dict[str, Any]:
    return {
        "category_uid": category[0],
        "category_name": category[1],
        "class_uid": kind[0],
        "class_name": kind[1],
        "activity_id": activity[0],
        "activity_name": activity[1],
        "type_uid": kind[0] * 100 + activity[0],
    }


def _named(attribute: str, value: tuple[int, str]) -> dict[str, Any]:
    return {f"{attribute}_id": value[0], attribute: value[1]}


def _milliseconds(time: str) -> int:
    with suppress(ValueError, TypeError):
        return (datetime.fromisoformat(time) - _EPOCH) // timedelta(milliseconds=1)
    return 0
