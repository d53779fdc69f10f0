"""The sessions in the log, and one of them as a timeline."""

from starlette.exceptions import HTTPException

from audit import Query
from gateway.console import flow
from gateway.console.entries import Entry
from gateway.console.pages.page import Asked, Values, number
from gateway.console.receipts import Receipts

ROWS = 50
CALLS = 100
_EVENTS = ("approval", "halt", "resume", "reset")


def sessions(receipts: Receipts, asked: Asked) -> Values:
    skip = number(asked, "skip") or 0
    found = receipts.sessions(limit=ROWS + 1, offset=skip)
    return {"sessions": found[:ROWS], "skip": skip, "older": skip + ROWS if len(found) > ROWS else None}


def session(receipts: Receipts, asked: Asked) -> Values:
    name, before = asked.get("name", ""), number(asked, "before")
    if not (totals := receipts.sessions(name=name)):
        raise HTTPException(404, "The log has no session of that name.")
    calls = receipts.latest(Query(session=name, kind="decision"), CALLS + 1, before=before)
    earlier = calls.pop().seq if len(calls) > CALLS else 0
    events = [
        event
        for kind in _EVENTS
        for event in receipts.latest(Query(session=name, kind=kind), CALLS, before=before, after=earlier)
    ]
    causes, is_complete = receipts.causes(calls)
    steps = flow.steps(sorted([*calls, *events], key=lambda entry: entry.seq), causes)
    inherited = sorted(steps[0].held) if steps else []
    return {
        "session": totals[0],
        "steps": steps,
        "lanes": flow.lanes(steps),
        "inherited": [(label, _bringer(receipts, name, label, steps[0].entry.seq)) for label in inherited],
        "is_complete": is_complete,
        "before": before,
        "older": earlier + 1 if earlier else None,
    }


def _bringer(receipts: Receipts, name: str, label: str, before: int) -> Entry | None:
    """The result that brought a label, if it came since the session was last reset."""
    resets = receipts.latest(Query(session=name, kind="reset"), 1, before=before)
    query = Query(session=name, kind="result", text=label)
    results = receipts.latest(query, ROWS, before=before, after=resets[0].seq if resets else 0)
    return next((result for result in results if label in result.brought), None)
