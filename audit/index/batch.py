"""The rows that some receipts add to the index, gathered to be written together."""

import sqlite3
from collections import Counter
from datetime import datetime
from functools import lru_cache

from audit.index import terms
from audit.index.query import decision_of, rules_of
from audit.reader import Receipt

MINUTE, HOUR = 60, 3600
ZONE = 512  # receipts that share a span of time. Clocks jump, so time is not in the order of seq
VERDICTS = ("allow", "ask", "deny")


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
        seq, fields = receipt.seq, receipt.fields
        self._places.append((seq, segment, start, len(receipt.line) + 1, decision_of(receipt)))
        self._terms.append((seq, terms.filed_under(fields)))
        self._times.setdefault(seq // ZONE, []).append(receipt.time)
        verdict = fields.get("verdict") if receipt.kind == "decision" else None
        if isinstance(session := fields.get("session"), str):
            self._sessions.setdefault(session, []).append((receipt.time, verdict))
        self._names.add(("kind", receipt.kind))
        for member in ("server", "tool"):
            if isinstance(name := fields.get(member), str):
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
        db.executemany(
            "INSERT INTO zones VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET earliest = min(earliest, ?2), latest = max(latest, ?3)",
            [(zone, min(times), max(times)) for zone, times in self._times.items()],
        )
        for name, seen in self._sessions.items():
            times, verdicts = zip(*seen, strict=True)
            db.execute(
                "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
                " SET first = min(first, ?2), last = max(last, ?3),"
                " allowed = allowed + ?4, asked = asked + ?5, denied = denied + ?6",
                (name, min(times), max(times), *map(verdicts.count, VERDICTS)),
            )
        for width in (MINUTE, HOUR):
            db.executemany(
                "INSERT INTO verdicts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET count = count + ?4",
                [(width, at - at % width, verdict, count) for (at, verdict), count in self._verdicts.items()],
            )
            db.executemany(
                "INSERT INTO interruptions VALUES (?1, ?2, ?3, ?4, ?5)"
                " ON CONFLICT DO UPDATE SET asked = asked + ?4, denied = denied + ?5",
                [
                    (width, at - at % width, rule, count * (verdict == "ask"), count * (verdict == "deny"))
                    for (at, rule, verdict), count in self._interruptions.items()
                ],
            )
        db.executemany("INSERT INTO terms (rowid, body) VALUES (?, ?)", self._terms)


@lru_cache(maxsize=64)
def minute_of(time: str) -> int | None:
    """When the minute of a receipt's time began, in seconds since 1970."""
    try:
        return int(datetime.fromisoformat(f"{time[:16]}:00Z").timestamp())
    except ValueError:
        return None
