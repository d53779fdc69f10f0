"""Runs a query, and gives its receipts as the lines of an export."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from gatewright.audit.errors import BadRecord
from gatewright.audit.export import airep, ocsf, spreadsheet
from gatewright.audit.export.events import Event, Origin, events
from gatewright.audit.index.building import Progress
from gatewright.audit.index.entries import Entry, entries
from gatewright.audit.index.index import Index
from gatewright.audit.index.merging import Merged, by_time, passed_over
from gatewright.audit.index.query import Query


def exported(
    logs: Mapping[Path, tuple[str, str] | None],
    format: str,
    query: Query,
    *,
    last: int | None = None,
    progress: Progress | None = None,
) -> Iterator[bytes]:
    """Yields the export of the receipts that match.

    Each line with its ending. `logs` has each home, and in a fleet its replica's name and its log's id.

    Raises NoLog; or BadRecord, after all that precedes the bad line. AIREP takes one log, which signs it.
    """
    if format == "jsonl":
        yield from (each.line + b"\n" for _, each in Merged(query, last=last, progress=progress).read(logs))
        return
    origins = {home: names and Origin(*names) for home, names in logs.items()}
    passed = passed_over(logs, query, last, progress)

    def read(home: Path) -> Iterator[Entry]:
        with closing(Index(home)) as index:
            damage = None
            try:
                index.refresh(progress)
            except BadRecord as error:
                damage = error
            cut = passed.get(home)
            yield from (each for each in entries(index, query, last) if cut is None or each.receipt.seq > cut)
        if damage:
            raise damage

    merged = by_time(logs, read, lambda entry: entry.receipt.time)
    stream = _begun(events((origins[home], entry) for home, entry in merged))
    match format, list(logs):
        case "csv", _:
            yield from spreadsheet.lines(stream, origins=any(origins.values()))
        case "ocsf", _:
            yield from (_json(ocsf.translate(event)) for event in stream)
        case "airep", [home]:
            yield from map(_json, airep.artifacts(home, stream))
        case _:
            raise ValueError(f"{format!r} is not a format for {len(logs)} logs")


def _begun(stream: Iterator[Event]) -> Iterator[Event]:
    """Raises NoLog at once, so that not even a heading is written."""
    return chain(list(islice(stream, 1)), stream)


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"  # ASCII, so safe in a terminal
