"""The sessions in the log, and one of them as a timeline."""

from starlette.exceptions import HTTPException

from gatewright.audit import Query
from gatewright.gateway.console import timeline
from gatewright.gateway.console.entries import Entry, in_order
from gatewright.gateway.console.pages.page import Asked, Values, number, place
from gatewright.gateway.console.positions import Position
from gatewright.gateway.console.receipts import Receipts

ROWS = 50
CALLS = 100
_EVENTS = ("approval", "halt", "resume", "reset", "dismiss")


def sessions(receipts: Receipts, asked: Asked) -> Values:
    skip = number(asked, "skip") or 0
    found = list(filter(None, map(receipts.logs.session, receipts.logs.session_names(ROWS + 1, skip))))
    return {"sessions": found[:ROWS], "skip": skip, "older": skip + ROWS if len(found) > ROWS else None}


def session(receipts: Receipts, asked: Asked) -> Values:
    name, before = asked.get("name", ""), place(asked, "before")
    if not (totals := receipts.logs.session(name)):
        raise HTTPException(404, "The log has no session of that name.")
    at = place(asked, "at")
    query = Query(session=name, kind="decision")
    if at and not before and len(receipts.logs.latest(query, CALLS // 2, after=at)) == CALLS // 2:
        before = at.moved(CALLS // 2)
    calls = receipts.logs.latest(query, CALLS + 1, before=before)
    earlier = calls.pop().place if len(calls) > CALLS else None
    events = [
        event
        for kind in _EVENTS
        for event in receipts.logs.latest(Query(session=name, kind=kind), CALLS, before=before, after=earlier)
    ]
    causes, is_complete = receipts.causes(calls)
    steps = timeline.steps(list(in_order([*calls, *events])), causes)
    inherited = sorted(steps[0].held) if steps else []
    return {
        "session": totals,
        "steps": steps,
        "here": at if any(step.entry.place == at for step in steps) else None,
        "passage_ids": [id for call in calls for id in call.passage_ids],
        "lanes": timeline.lanes(steps),
        "inherited": [(label, _bringer(receipts, name, label, steps[0].entry.place)) for label in inherited],
        "is_complete": is_complete,
        "before": before,
        "older": earlier and earlier.moved(1),
    }


def _bringer(receipts: Receipts, name: str, label: str, first: Position) -> Entry | None:
    """The result that brought a label, if it came since the session was last reset."""
    before = first.moved(1)
    resets = receipts.logs.latest(Query(session=name, kind="reset"), 1, before=before)
    query = Query(session=name, kind="result", text=label)
    results = receipts.logs.latest(query, ROWS, before=before, after=resets[0].place if resets else None)
    return next((result for result in results if label in result.brought), None)
