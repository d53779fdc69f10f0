"""A receipt as the pages show it. It is not verified here, so any member may be missing or mistyped."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gatewright.audit import Receipt
from gatewright.gateway.console.positions import Position
from gatewright.gateway.console.rendering import shown
from gatewright.gateway.storage.fleet.chain import Chain
from gatewright.gateway.workbench.call_summary import ShownEffect, Status, status_of, telling_effects
from gatewright.policies import LABELS, VERDICTS

MAX_ITEMS = 100
# The flags that say that a call carries something that its session had read, and the label of such reading.
FLOW_FLAGS = {
    "chosen_by_prose": "untrusted",
    "from_request": "untrusted",
    "after_finding": "injected",
    "private_leaving": "private",
    "secret_leaving": "secret",
}

_GISTS = ("event", "outcome", "scope", "labels", "backend", "program", "stage", "file")
_NOWHERE = Chain("", "", Path(), is_local=True)


class Entry:
    def __init__(self, receipt: Receipt, related: Sequence["Entry"] = (), replica: Chain = _NOWHERE) -> None:
        self.seq, self.time, self.kind, self.fields = receipt.seq, receipt.time, receipt.kind, receipt.fields
        self.receipt, self.replica, self.place = receipt, replica, Position(replica.id, receipt.seq)
        self.related = related[-MAX_ITEMS:]
        self.action = members(self.fields.get("action"))
        self.session = self.text("session")
        self.rules = texts(self.fields.get("rules")) if self.kind == "decision" else []
        # Only known words may become a class, or a logged value could choose how it is styled.
        self.verdict = next((v for v in VERDICTS if v == self.fields.get("verdict")), "")

    def text(self, member: str) -> str:
        value = self.fields.get(member)
        return value if isinstance(value, str) else shown(value)

    def follows(self, other: "Entry") -> bool:
        return self.seq > other.seq if self.place.log == other.place.log else self.time > other.time

    @property
    def called(self) -> str:
        return "/".join(filter(None, [self.text("server"), self.text("tool") or self.text("method")]))

    @property
    def effects(self) -> list[ShownEffect]:
        return telling_effects(self.fields)[:MAX_ITEMS]

    @property
    def aimed_effects(self) -> list[ShownEffect]:
        return [effect for effect in self.effects if effect.target] if self.kind == "decision" else []

    def status(self, waiting: Collection[str]) -> Status | None:
        """What became of a call that a person was asked about. `waiting` are the approvals that still do."""
        if self.kind != "decision":
            return None
        later = [each.receipt for each in self.related if each.follows(self)]
        return status_of(self.receipt, later, lambda id: id in waiting)

    @property
    def has_result(self) -> bool:
        return any(each.kind == "result" for each in self.related)

    @property
    def passage_ids(self) -> list[str]:
        """Those behind it, and those that were flagged in its result."""
        listed = (id for each in (self, *self.related) for id in texts(each.fields.get("passages")))
        return list(dict.fromkeys(listed))

    @property
    def gist(self) -> str:
        if self.kind == "decision":
            aimed = [f"{shown(e.kind, 40)} {shown(e.target, 160)}" for e in self.aimed_effects[:4]]
            return ", ".join(aimed) or shown(self.action.get("arguments") or "", 160)
        if self.kind == "scan":
            findings = map(members, items(self.fields.get("findings")))
            return ", ".join(
                {f"{shown(f.get('kind'), 40)} ({shown(f.get('done'), 40)})": 0 for f in findings}
            )
        values = (self.fields.get(member) for member in _GISTS)
        words = [", ".join(texts(value)) if isinstance(value, list) else shown(value, 80) for value in values]
        return " · ".join(filter(None, [*words, self._by]))

    @property
    def outcome(self) -> str:
        """How an allowed call ended."""
        results = [each for each in self.related if each.kind == "result"]
        if not results:
            return "no result" if self.verdict == "allow" else ""
        ending, micros = shown(results[-1].fields.get("outcome"), 40), results[-1].fields.get("micros")
        if not isinstance(micros, int) or not 0 <= micros < 2**53:
            return ending
        return f"{ending}, {micros / 1e3:.1f} ms" if micros < 1e6 else f"{ending}, {micros / 1e6:.1f} s"

    @property
    def is_flagged(self) -> bool:
        return any(each.kind == "scan" for each in self.related)

    @property
    def observed(self) -> str:
        """The stricter verdict that a policy which only observes would have given."""
        verdict = members(self.fields.get("observed")).get("verdict")
        return next((v for v in ("ask", "deny") if v == verdict != self.verdict), "")

    @property
    def labels(self) -> list[str] | None:
        """Those that its session had when it was decided. None if it has no facts to tell by."""
        facts = self.fields.get("facts")
        if not facts or not isinstance(facts, list):
            return None
        return [label for label in LABELS if f"session({label})" in facts]

    @property
    def suspects(self) -> list[str]:
        """Its labels and its flow flags."""
        if (labels := self.labels) is None:
            return []
        return labels + [flag for flag in FLOW_FLAGS if f"flag({flag})" in self.fields["facts"]]

    @property
    def brought(self) -> dict[str, "Entry"]:
        """Each label that its result brought, and that result."""
        results = [each for each in (self, *self.related) if each.kind == "result"]
        return {n: each for each in results for n in LABELS if n in items(each.fields.get("labels"))}

    @property
    def _by(self) -> str:
        person = self.text("by") or self.text("principal")
        return person and f"by {shown(person, 80)}"


def in_order(entries: Iterable[Entry], *, newest_first: bool = False) -> Iterator[Entry]:
    """By time, and within each log by seq."""
    logs: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.seq, reverse=newest_first):
        logs.setdefault(entry.place.log, []).append(entry)
    return heapq.merge(*logs.values(), key=lambda entry: (entry.time, entry.place.log), reverse=newest_first)


def members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value[:MAX_ITEMS] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    return [item if isinstance(item, str) else shown(item, 80) for item in items(value)]
