"""What every format tells: a receipt, and for a call, how it ended.

The log has not been verified at this point, so any member may be missing or of the wrong type.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from gatewright.audit.index.entries import Entry
from gatewright.audit.index.query import observed_in, rules_of
from gatewright.audit.reader import Receipt

_RECORDED = ("ok", "error", "pending", "cancelled")
_TARGETS = ("path", "url", "host", "to", "command", "table")
_ENVELOPE = frozenset({"v", "seq", "prev", "time", "kind", "key", "sig"})


class Origin(NamedTuple):
    """Names the log, among a fleet's, that an event came from."""

    replica: str
    log: str


@dataclass(frozen=True)
class Event:
    receipt: Receipt
    origin: Origin | None = None
    result: Receipt | None = None  # the one that says how the call ended
    is_withheld: bool = False  # a reply came, and was kept from the agent
    is_handed_over: bool = False  # to the client's own prompt, whose answer the gate does not hear

    def text(self, member: str) -> str:
        return as_text(self.receipt.fields.get(member))

    @property
    def outcome(self) -> str:
        """How the call ended. Empty unless this is a call or a result."""
        if self.result:
            recorded = as_text(self.result.fields.get("outcome"))
            return recorded if recorded in _RECORDED else "unknown"
        if self.receipt.kind != "decision":
            return ""
        asked = "unknown" if self.is_handed_over else "unapproved"
        return {"deny": "refused", "ask": asked}.get(self.text("verdict"), "unknown")

    @property
    def micros(self) -> int | None:
        micros = self.result.fields.get("micros") if self.result else None
        return micros if type(micros) is int and 0 <= micros < 2**53 else None

    @property
    def rules(self) -> list[str]:
        return rules_of(self.receipt.fields)

    @property
    def observed_verdict(self) -> str:
        """What an observing policy would have said. Empty if there was none."""
        return as_text(observed_in(self.receipt.fields).get("verdict"))

    @property
    def observed_rules(self) -> list[str]:
        return rules_of(observed_in(self.receipt.fields))

    @property
    def observed(self) -> dict[str, Any]:
        """Both of those as a member, for the JSON formats."""
        if not self.observed_verdict:
            return {}
        return {"observed": {"verdict": self.observed_verdict, "rules": self.observed_rules}}

    @property
    def action(self) -> dict[str, Any]:
        action = self.receipt.fields.get("action")
        return action if isinstance(action, dict) else {}

    @property
    def effects(self) -> list[tuple[str, str]]:
        """The kind and the target of each effect."""
        listed = self.action.get("effects")
        return [
            (as_text(effect.get("kind")), as_text(next(filter(None, map(effect.get, _TARGETS)), None)))
            for effect in (listed if isinstance(listed, list) else [])
            if isinstance(effect, dict)
        ]

    @property
    def members(self) -> dict[str, Any]:
        """The receipt's members, without the envelope's."""
        return {name: value for name, value in self.receipt.fields.items() if name not in _ENVELOPE}


def events(entries: Iterable[tuple[Origin | None, Entry]]) -> Iterator[Event]:
    """Turns entries into events. A call's event includes its results, and its scans follow it."""
    for origin, (receipt, sequels, answers) in entries:
        results = [each for each in (receipt, *sequels) if each.kind == "result"]
        final = [each for each in results if each.fields.get("outcome") != "pending"] or results
        scans = [each for each in sequels if each.kind == "scan"]
        yield Event(
            receipt,
            origin,
            final[-1] if final else None,
            is_withheld=any(each.fields.get("withheld") for each in scans),
            is_handed_over=any(each.fields.get("via") == "client" for each in answers),
        )
        yield from (Event(scan, origin) for scan in scans)


def as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
