"""Counts over the log, from sums that are kept by the minute and by the hour."""

import sqlite3
from typing import NamedTuple

from gatewright.audit.index.batch import HOUR, MINUTE, minute_of

_EVER = HOUR * 10**9

# Whole hours, and the minutes before and after them.
_SPAN = """(
    SELECT * FROM {0} WHERE width = 60 AND start >= :start AND start < :hours_start
    UNION ALL SELECT * FROM {0} WHERE width = 3600 AND start >= :hours_start AND start < :hours_end
    UNION ALL SELECT * FROM {0} WHERE width = 60 AND start >= :hours_end AND start < :end
)"""


class Bucket(NamedTuple):
    start: int  # in seconds since 1970
    allowed: int
    asked: int
    denied: int


class Interruptions(NamedTuple):
    rule: str
    asked: int
    denied: int


class SessionTotals(NamedTuple):
    name: str
    first: str
    last: str
    allowed: int
    asked: int
    denied: int


def verdicts(db: sqlite3.Connection, since: str | None, until: str | None, seconds: int) -> list[Bucket]:
    if seconds < MINUTE or seconds % MINUTE:
        raise ValueError(f"a bucket is a whole number of minutes, not {seconds} seconds")
    rows = db.execute(
        "SELECT start - start % :seconds, sum(count * (verdict = 'allow')), sum(count * (verdict = 'ask')),"
        f" sum(count * (verdict = 'deny')) FROM {_SPAN.format('verdicts')} GROUP BY 1 ORDER BY 1",
        {**_span(since, until, hours=seconds % HOUR == 0), "seconds": seconds},
    )
    return [Bucket(*row) for row in rows]


def interruptions(
    db: sqlite3.Connection, since: str | None, until: str | None, limit: int
) -> list[Interruptions]:
    rows = db.execute(
        f"SELECT rule, sum(asked), sum(denied) FROM {_SPAN.format('interruptions')}"
        " GROUP BY rule ORDER BY sum(asked) + sum(denied) DESC, rule LIMIT :limit",
        {**_span(since, until, hours=True), "limit": limit},
    )
    return [Interruptions(*row) for row in rows]


def sessions(db: sqlite3.Connection, name: str | None, limit: int, offset: int) -> list[SessionTotals]:
    if name is not None:
        rows = db.execute("SELECT * FROM sessions WHERE name = ?", [name.encode(errors="replace").decode()])
    else:
        rows = db.execute("SELECT * FROM sessions ORDER BY last DESC, name LIMIT ? OFFSET ?", (limit, offset))
    return [SessionTotals(*row) for row in rows]


def names(db: sqlite3.Connection, member: str, limit: int) -> list[str]:
    rows = db.execute("SELECT name FROM names WHERE member = ? ORDER BY name LIMIT ?", (member, limit))
    return [name for (name,) in rows]


def _span(since: str | None, until: str | None, *, hours: bool) -> dict[str, int]:
    start = -_EVER if since is None else _minute(since)
    end = _EVER if until is None else _minute(until) + MINUTE
    hours_start = start + -start % HOUR
    hours_end = end - end % HOUR
    if not hours or hours_start > hours_end:
        hours_start = hours_end = end
    return {"start": start, "hours_start": hours_start, "hours_end": hours_end, "end": end}


def _minute(time: str) -> int:
    minute = minute_of(time)
    if minute is None:
        raise ValueError(f"{time!r} is not a time as receipts write it")
    return minute
