"""Each replica's log, and how it stands."""

from starlette.exceptions import HTTPException

from gatewright.gateway.console.entries import Entry
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.console.receipts import Receipts
from gatewright.gateway.storage.fleet.replicas import in_fleet

ROWS = 200

_URGENCY = {"stopped": 0, "running": 1, "closed": 2}


def replicas(receipts: Receipts, _: Asked) -> Values:
    if not in_fleet():
        raise HTTPException(404, "There is no fleet: GATEWRIGHT_DATABASE_URL is not set.")
    heads = sorted(receipts.logs.heads(), key=lambda pair: pair[1].time if pair[1] else "", reverse=True)
    standings = receipts.roster.standings
    heads.sort(key=lambda pair: (not pair[0].faults, _URGENCY[standings.get(pair[0].id, "closed")]))
    rows = [(replica, head and Entry(head, replica=replica)) for replica, head in heads[:ROWS]]
    return {"rows": rows, "standings": standings, "more": len(heads) - len(rows)}
