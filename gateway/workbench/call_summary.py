"""What a row says of a call, in the terminal and in the console: what became of it, and what it touched.

The receipts have not been verified, so any member may be missing or of the wrong type.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from gatewright.audit import Receipt

Status = Literal["waiting", "approved", "approved and ran", "declined", "revoked", "unanswered", "unknown"]

_TARGETS = ("path", "url", "host", "to", "command", "table")
_GRAVITY = {"delete": 0, "pay": 0, "admin": 0, "write": 1, "send": 1, "read": 3}
_OTHER_GRAVITY = 2


class ShownEffect(NamedTuple):
    kind: str
    target: str
    is_path: bool

    @property
    def folder(self) -> str:
        """With its slash. Empty unless the target is a path."""
        return self.target[: self.target.rstrip("/").rfind("/") + 1] if self.is_path else ""

    @property
    def name(self) -> str:
        return self.target.removeprefix(self.folder)

    @property
    def brief_target(self) -> str:
        return f"…/{self.name}" if len(self.folder) > 1 else self.target


def status_of(
    decision: Receipt, later: Sequence[Receipt], is_pending: Callable[[str], bool]
) -> Status | None:
    """None if no person was asked. `later` has its result, and the answers that followed it."""
    verdict = decision.fields.get("verdict")
    approval = decision.fields.get("approval")
    has_run = any(each.kind == "result" for each in later)
    if has_run and (verdict == "ask" or approval):
        return "approved and ran"
    if verdict != "ask":
        return None

    answers = [each.fields for each in later if each.kind == "approval"]
    # A yes in a client's prompt comes with a result. This call has none, so that yes was for a repeat of it.
    outcomes = [each.get("outcome") for each in answers if each.get("via") != "client"]
    if "denied" in outcomes:
        return "revoked" if "allowed" in outcomes else "declined"
    if "allowed" in outcomes:
        return "approved"
    if isinstance(approval, str) and is_pending(approval):
        return "waiting"
    # A client tells no hook that its prompt was declined.
    return "unknown" if len(outcomes) < len(answers) else "unanswered"


def telling_effects(decision: dict[str, Any]) -> list[ShownEffect]:
    """Its effects, the gravest first. What a rule refused is recorded first, and stays so."""
    action = decision.get("action")
    listed = action.get("effects") if isinstance(action, dict) else None
    if not isinstance(listed, list):
        return []
    effects = list(dict.fromkeys(_shown(each) for each in listed if isinstance(each, dict)))
    caught = 1 if decision.get("verdict") == "deny" and decision.get("rules") else 0
    rest = sorted(effects[caught:], key=lambda e: (not e.target, _GRAVITY.get(e.kind, _OTHER_GRAVITY)))
    return [*effects[:caught], *rest]


def _shown(effect: dict[str, Any]) -> ShownEffect:
    target = next(filter(None, map(effect.get, _TARGETS)), "")
    return ShownEffect(_text(effect.get("kind")), _text(target), bool(effect.get("path")))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
