"""The rows that some receipts add to the index, gathered to be written together."""

import sqlite3
from collections import Counter
from datetime import datetime
from functools import lru_cache

from gatewright.audit.index import terms
from gatewright.audit.index.query import decision_of, rules_of
from gatewright.audit.reader import Receipt

MINUTE = 60
HOUR = 3600
ZONE = 512  # receipts that share a span of time. Clocks jump, so time is not in the order of seq
VERDICTS = ("allow", "ask", "deny")

_ADD_ZONE = """INSERT INTO zones VALUES (?, ?, ?) ON CONFLICT (zone) DO UPDATE
    SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)"""
_ADD_SESSION = """INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
    SET first = min(first, excluded.first), last = max(last, excluded.last),
    allowed = allowed + excluded.allowed, asked = asked + excluded.asked, denied = denied + excluded.denied"""
_ADD_VERDICTS = """INSERT INTO verdicts VALUES (?, ?, ?, ?) ON CONFLICT (width, start, verdict) DO UPDATE
    SET count = count + excluded.count"""
_ADD_INTERRUPTIONS = """INSERT INTO interruptions VALUES (?, ?, ?, ?, ?) ON CONFLICT (width, start, rule)
    DO UPDATE SET asked = asked + excluded.asked, denied = denied + excluded.denied"""


class Batch:
    def __init__(self) -> None:
        self._places: list[tuple[int, int, int, int, int | None]] = []
        self._terms: list[tuple[int, str]] = []
        self._times: dict[int, list[str]] = {}
        self._sessions: dict[str, list[tuple[str, object]]] = {}
        self._names: set[tuple[str, str]] = set()
        self._verdicts: Counter[tuple[int, str]] = Counter()
        self._interruptions: Counter[tuple[int, str, str]] = Counter()

    def add(self, receipt: Receipt, segment: int, start: int) -> None:
        seq = receipt.seq
        fields = receipt.fields
        self._places.append((seq, segment, start, len(receipt.line) + 1, decision_of(receipt)))
        self._terms.append((seq, terms.filed_under(fields)))
        self._times.setdefault(seq // ZONE, []).append(receipt.time)
        verdict = _counted_verdict(receipt)
        session = fields.get("session")
        if isinstance(session, str):
            self._sessions.setdefault(session, []).append((receipt.time, verdict))
        self._names.add(("kind", receipt.kind))
        for member in ("server", "tool"):
            name = fields.get(member)
            if isinstance(name, str):
                self._names.add((member, name))
        rules = set(rules_of(fields))
        self._names.update(("rule", rule) for rule in rules)
        if verdict in VERDICTS and (minute := minute_of(receipt.time[:16])) is not None:
            self._verdicts[minute, verdict] += 1
            if verdict != "allow":
                self._interruptions.update((minute, rule, verdict) for rule in rules)

    def write(self, db: sqlite3.Connection) -> None:
        db.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?)", self._places)
        db.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", self._names)
        db.executemany(_ADD_ZONE, [(zone, min(times), max(times)) for zone, times in self._times.items()])
        for name, seen in self._sessions.items():
            times, verdicts = zip(*seen, strict=True)
            db.execute(_ADD_SESSION, (name, min(times), max(times), *map(verdicts.count, VERDICTS)))
        for width in (MINUTE, HOUR):
            db.executemany(
                _ADD_VERDICTS,
                [(width, at - at % width, verdict, count) for (at, verdict), count in self._verdicts.items()],
            )
            db.executemany(
                _ADD_INTERRUPTIONS,
                [
                    (width, at - at % width, rule, count * (verdict == "ask"), count * (verdict == "deny"))
                    for (at, rule, verdict), count in self._interruptions.items()
                ],
            )
        db.executemany("INSERT INTO terms (rowid, body) VALUES (?, ?)", self._terms)


def _counted_verdict(receipt: Receipt) -> object:
    """An approved call is decided again, and allowed. One that a client's own prompt approved just runs."""
    fields = receipt.fields
    if receipt.kind == "approval" and (fields.get("outcome"), fields.get("via")) == ("allowed", "client"):
        return "allow"
    return fields.get("verdict") if receipt.kind == "decision" else None


@lru_cache(maxsize=64)
def minute_of(time: str) -> int | None:
    """When the minute of a receipt's time began, in seconds since 1970."""
    try:
        return int(datetime.fromisoformat(f"{time[:16]}:00Z").timestamp())
    except ValueError:
        return None
