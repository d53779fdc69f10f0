"""Looks up a query in the index, and reads the matching receipts from the log."""

import heapq
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from gatewright.audit import reader, segments
from gatewright.audit.index import terms
from gatewright.audit.index.batch import ZONE
from gatewright.audit.index.building import Stale
from gatewright.audit.index.query import OUTCOME_WORDS, Query, decision_of
from gatewright.audit.reader import Receipt

_PLACE = "SELECT seq, segment, start, bytes FROM"
_FILED = f"{_PLACE} terms CROSS JOIN places ON seq = terms.rowid WHERE terms MATCH :terms"
_SEQS = "SELECT rowid FROM terms WHERE terms MATCH :terms"
_WITH_OUTCOME = """seq IN (SELECT decision FROM terms CROSS JOIN places ON seq = terms.rowid
    WHERE terms MATCH :outcomes)"""
_WITH_SEQUEL = "EXISTS (SELECT 1 FROM places AS sequel WHERE sequel.decision = places.seq)"


def matching(
    db: sqlite3.Connection, folder: Path, query: Query, low: int, high: int, *, newest_first: bool
) -> Iterator[Receipt]:
    """The matches from seq `low` to `high`."""
    sought = terms.sought(query)
    source, seq = (f"{_FILED} AND", "terms.rowid") if sought else (f"{_PLACE} places WHERE", "seq")
    sql = f"{source} {seq} BETWEEN :low AND :high ORDER BY {seq} {'DESC' if newest_first else ''}"
    spans = [(max(low, first), min(high, last)) for first, last in _spans(db, query)]
    for first, last in reversed(spans) if newest_first else spans:
        if first <= last:
            with closing(db.execute(sql, {"terms": sought, "low": first, "high": last})) as places:
                yield from filter(query.matches, _read(folder, places))


def calls(db: sqlite3.Connection, folder: Path, query: Query, low: int, high: int) -> Iterator[Receipt]:
    """The decisions that match by themselves or with what came of them, the newest first."""

    def by_sequels(where: str, **values: str) -> Iterator[Receipt]:
        sql = f"{_PLACE} places WHERE {where} AND seq BETWEEN :low AND :high ORDER BY seq DESC"
        with closing(db.execute(sql, {**values, "low": low, "high": high})) as places:
            for decision in _read(folder, places):
                if query.matches_call(decision, sequels(db, folder, [decision])[decision.seq]):
                    yield decision

    query = replace(query, kind="decision")
    streams = [matching(db, folder, query, low, high, newest_first=True)]
    if query.verdict == "allow":
        asked = terms.sought(replace(query, verdict="ask"))
        streams.append(by_sequels(f"seq IN ({_SEQS}) AND {_WITH_SEQUEL}", terms=asked))
    outcomes = " OR ".join(f'"{terms.name_term("outcome", w)}"' for w in query.words if w in OUTCOME_WORDS)
    if outcomes:
        rest = terms.sought(replace(query.without_words(OUTCOME_WORDS), kind=None, verdict=None))
        where = f"{_WITH_OUTCOME} AND +seq IN ({_SEQS})" if rest else _WITH_OUTCOME
        streams.append(by_sequels(where, outcomes=outcomes, terms=rest))
    merged = heapq.merge(*streams, key=lambda receipt: -receipt.seq)
    return (next(same) for _, same in groupby(merged, key=lambda receipt: receipt.seq))


def sequels(db: sqlite3.Connection, folder: Path, decisions: Sequence[Receipt]) -> dict[int, list[Receipt]]:
    found: dict[int, list[Receipt]] = {decision.seq: [] for decision in decisions}
    sql = f"{_PLACE} places WHERE decision IN (SELECT value FROM json_each(?)) ORDER BY seq"
    for receipt in _read(folder, db.execute(sql, [json.dumps(list(found))]).fetchall()):
        seq = decision_of(receipt)
        if seq not in found:
            raise Stale
        found[seq].append(receipt)
    return found


def answers(db: sqlite3.Connection, folder: Path, approval: str) -> list[Receipt]:
    sought = f'"{terms.name_term("approval", approval)}" AND "{terms.name_term("kind", "approval")}"'
    receipts = _read(folder, db.execute(_FILED, {"terms": sought}).fetchall())
    return [receipt for receipt in receipts if receipt.fields.get("approval") == approval]


def _spans(db: sqlite3.Connection, query: Query) -> list[tuple[int, int]]:
    """The runs of seqs that may lie in the query's span of time."""
    if query.since is None and query.until is None:
        return [(0, 2**62)]
    spans: list[tuple[int, int]] = []
    sql = "SELECT zone FROM zones WHERE latest >= ? AND earliest <= coalesce(?, earliest) ORDER BY zone"
    for (zone,) in db.execute(sql, (query.since or "", query.until)):
        first = spans.pop()[0] if spans and spans[-1][1] + 1 == zone * ZONE else zone * ZONE
        spans.append((first, (zone + 1) * ZONE - 1))
    return spans


def _read(folder: Path, places: Iterable[tuple[int, int, int, int]]) -> Iterator[Receipt]:
    for segment, run in groupby(places, key=lambda place: place[1]):
        try:
            with (folder / segments.name_for(segment)).open("rb", buffering=0) as file:
                for seq, _, start, size in run:
                    receipt = reader.decode(os.pread(file.fileno(), size, start))
                    if receipt.seq != seq:
                        raise Stale
                    yield receipt
        except (FileNotFoundError, ValueError, TypeError, RecursionError):
            raise Stale from None
