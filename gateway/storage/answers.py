"""Signs the answer to an approval, and applies it. Every way of answering ends here."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from msgspec import Struct

from gatewright.audit import Log
from gatewright.gateway.storage.state.approvals import Approval, ApprovalStore, State
from gatewright.gateway.system import identity

Ending = Literal["allowed", "denied", "dismissed", "timeout", "cancelled", "abandoned", "unasked", "failed"]
# `task` is what `once` means for one of a series of deletions.
Scope = Literal["once", "task", "session", "project"]
Channel = Literal["cli", "console", "elicitation", "client", "page", "gateway"]

_BY_A_PERSON = ("allowed", "denied", "dismissed")
# What each of these endings makes of an approval, and in which states. The others leave it pending.
_CLOSING: dict[Ending, tuple[State, tuple[State, ...]]] = {
    "denied": ("denied", ("pending", "allowed", "series", "granted", "remembered")),
    "cancelled": ("cancelled", ("pending", "allowed")),
    "abandoned": ("cancelled", ("pending", "allowed")),
}
_GRANTS: dict[Scope, State] = {
    "once": "allowed",
    "task": "series",
    "session": "granted",
    "project": "remembered",
}


class Answer(Struct, frozen=True):
    """How a wait for a person ended, and through what."""

    ending: Ending
    via: Channel = "gateway"
    scope: Scope = "once"
    by: str = ""  # who answered, if that was not this process's user


def record(store: ApprovalStore, log: Log, approval: Approval, answer: Answer) -> bool:
    """Sign an answer and act on it. False if a person's answer came too late, or was not theirs to give."""
    ending = answer.ending
    by = answer.by or identity.principal()
    if ending == "allowed":
        approvers = approval.subject.approvers
        if approvers is not None and not (answer.via == "page" and answer.by in approvers):
            return False
        scope = scope_given(approval, answer)
        sign = partial(log.append, "approval", receipt(approval, ending, answer.via, scope, by))
        return store.allow(approval.id, _GRANTS[scope], sign=sign, by=by)
    # The other way round from a grant: a log that cannot be written must not keep an approval open.
    if ending in _CLOSING:
        is_closed = store.close(approval.id, *_CLOSING[ending], by=by)
        if not is_closed and ending in _BY_A_PERSON:
            return False
    log.append("approval", receipt(approval, ending, answer.via, by=by))
    return True


def other_than(caller: str, approvers: Iterable[str]) -> tuple[str, ...]:
    """Nobody approves their own call. A lead who invites `Dana` and names `dana` means one person."""
    return tuple(name for name in approvers if name.casefold() != caller.casefold())


def scope_given(approval: Approval, answer: Answer) -> Scope:
    if answer.scope == "project" and approval.subject.host:
        return "project"
    if answer.scope == "session" and approval.subject.grants:
        return "session"
    return "task" if approval.subject.series else "once"


def summary(approval: Approval) -> dict[str, object]:
    """Which call it is, without its arguments."""
    return {
        "id": approval.id,
        **_about(approval),
        "expires": datetime.fromtimestamp(approval.expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


def receipt(
    approval: Approval, outcome: str, via: Channel, scope: Scope | None = None, by: str = ""
) -> dict[str, object]:
    fields = {
        "approval": approval.id,
        **_about(approval),
        "policy": approval.policy,
        "digest": approval.digest,
        "outcome": outcome,
        "by": (by or identity.principal()) if outcome in _BY_A_PERSON else None,
        "via": via,
        "scope": scope,
    }
    if approval.subject.laptop_approval:
        fields["laptop_approval"] = approval.subject.laptop_approval
    return fields


def _about(approval: Approval) -> dict[str, object]:
    subject = approval.subject
    return {
        "session": approval.session,
        "server": subject.server,
        "method": subject.method,
        "tool": subject.tool,
        "rules": subject.rules,
    }
