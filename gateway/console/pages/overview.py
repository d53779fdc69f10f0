"""Verdicts over time, and the rules that interrupt most."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from starlette.exceptions import HTTPException

from gatewright.audit import Query
from gatewright.gateway.console.entries import in_order
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.console.receipts import Receipts

MAX_ASKED = 100  # that are searched for the latest few that were not approved


class Span(NamedTuple):
    title: str
    bars: int
    seconds: int  # of one bar
    tick: str  # the form of the times beneath the bars


SPANS = {
    "1h": Span("hour", 60, 60, "%H:%M"),
    "24h": Span("24 hours", 48, 1800, "%H:%M"),
    "7d": Span("7 days", 56, 3 * 3600, "%a %H:%M"),
    "30d": Span("30 days", 60, 12 * 3600, "%b %d"),
}


def overview(receipts: Receipts, asked: Asked) -> Values:
    if (name := asked.get("span", "24h")) not in SPANS:
        raise HTTPException(400, f"`span` is one of {', '.join(SPANS)}.")
    span = SPANS[name]
    end = (int(time.time()) // span.seconds + 1) * span.seconds
    starts = range(end - span.bars * span.seconds, end, span.seconds)
    since, until = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%dT%H:%M:%S.%fZ}" for t in (starts[0], end - 1))
    buckets = receipts.logs.verdicts(since, until, span.seconds)
    bars = [(start, buckets.get(start, [0, 0, 0])) for start in starts]
    questions = receipts.logs.latest(Query(kind="decision", verdict="ask"), MAX_ASKED)
    stopped = [entry for entry in questions if entry.status(()) not in ("approved", "approved and ran")]
    stopped += receipts.logs.latest(Query(kind="decision", verdict="deny"), 8)
    return {
        "spans": SPANS,
        "span": span,
        "bars": bars,
        "top": _round_up(max(sum(counts) for _, counts in bars)),
        "totals": [sum(column) for column in zip(*(counts for _, counts in bars), strict=True)],
        "rules": receipts.logs.interruptions(since, until, 8),
        "stopped": list(in_order(stopped, newest_first=True))[:8],
    }


def _round_up(count: int) -> int:
    """To a top of the axis whose half is a round number too."""
    return next(top for power in range(20) for n in (2, 4, 6, 10) if (top := n * int(10**power)) >= count)
