"""The latest receipts that match a filter, and one receipt in full."""

import json
from typing import Any

from starlette.exceptions import HTTPException

from gatewright.audit import Query
from gatewright.gateway.console.entries import Entry, items, members
from gatewright.gateway.console.pages.page import Asked, Values, place
from gatewright.gateway.console.positions import Position
from gatewright.gateway.console.receipts import Receipts
from gatewright.gateway.storage.fleet.replicas import in_fleet

ROWS = 50
MAX_LINES = 2000
FILTERS = ("text", "kind", "verdict", "session", "server", "tool", "rule")
EVERY_KIND = "*"


def feed(receipts: Receipts, asked: Asked) -> Values:
    filters = {name: value for name in FILTERS if (value := asked.get(name, "")).strip()}
    query: dict[str, Any] = {"kind": "decision", **filters}
    if query["kind"] == EVERY_KIND:
        del query["kind"]
    before = place(asked, "before")
    entries = receipts.logs.latest(Query(**query), ROWS + 1, before=before)
    return {
        "entries": entries[:ROWS],
        "older": entries[ROWS].place.moved(1) if len(entries) > ROWS else None,
        "before": before,
        "filters": filters,
        "kinds": sorted({*receipts.logs.names("kind"), query.get("kind", "decision")} - {"decision"}),
        "choices": {
            "session": receipts.logs.session_names(100),
            "server": receipts.logs.names("server"),
            "tool": receipts.logs.names("tool"),
            "rule": receipts.logs.names("rule"),
        },
    }


def receipt(receipts: Receipts, asked: Asked) -> Values:
    at = place(asked, "seq") or Position("", 0)
    if in_fleet() and not at.log:
        raise HTTPException(404, "Each replica has its own seqs. Open a receipt from the feed.")
    if not (entry := receipts.logs.get(at)):
        is_gone = at.seq > 0 and receipts.logs.goes_past(at)
        why = " It was pruned or removed: `gatewright audit verify` says which." if is_gone else ""
        raise HTTPException(404, f"The log has no receipt {at.seq}.{why}")
    lines = json.dumps(entry.fields, indent=2, ensure_ascii=False).split("\n")
    decision = entry.fields.get("decision")
    return {
        "entry": entry,
        "fault": receipts.fault_in(entry),
        "explanation": receipts.explanation(entry),
        "causes": receipts.causes([entry])[0].get(at, []),
        "arguments": [*members(entry.action.get("arguments")).items()][:MAX_LINES],
        "findings": _findings(entry),
        "exemptions": [each.text("exemption") for each in (entry, *entry.related) if each.kind == "scan"],
        "decision": Position(at.log, decision) if type(decision) is int else None,
        "lines": lines[:MAX_LINES],
        "more_lines": len(lines[MAX_LINES:]),
    }


def _findings(entry: Entry) -> list[list[object]]:
    scans = [each for each in (entry, *entry.related) if each.kind == "scan"]
    listed = [members(finding) for scan in scans for finding in items(scan.fields.get("findings"))]
    return [
        [finding.get(member) for member in ("kind", "name", "score", "done")] for finding in items(listed)
    ]
