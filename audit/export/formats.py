"""From a query to the lines of an export."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from audit.errors import BadRecord
from audit.export import airep, ocsf, spreadsheet
from audit.export.events import Event, events
from audit.index.building import Progress
from audit.index.entries import entries
from audit.index.index import Index
from audit.index.query import Query
from audit.index.selection import Selection


def exported(
    home: Path, format: str, query: Query, *, last: int | None = None, progress: Progress | None = None
) -> Iterator[bytes]:
    """Each line with its ending. Raises NoLog; or BadRecord, after all that precedes the bad line."""
    if format == "jsonl":
        yield from (each.line + b"\n" for each in Selection(home, query, last=last, progress=progress).read())
        return
    with closing(Index(home)) as index:
        damage = None
        try:
            index.refresh(progress)
        except BadRecord as error:
            damage = error
        yield from _lines(home, format, events(entries(index, query, last)))
    if damage:
        raise damage


def _lines(home: Path, format: str, stream: Iterable[Event]) -> Iterator[bytes]:
    match format:
        case "csv":
            return spreadsheet.lines(stream)
        case "ocsf":
            return (_json(ocsf.translate(event)) for event in stream)
        case "airep":
            return map(_json, airep.artifacts(home, stream))
    raise ValueError(f"{format!r} is not a format")


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"  # ASCII, so safe in a terminal
