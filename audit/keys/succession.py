"""The keys of a log, from its first to its current one.

A rotation always begins a segment, and an anchor keeps those that were pruned. So they are found
without reading the log, and any part of the log can be checked by itself.
"""

from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.anchor import Anchor, path_in, read_anchor
from gatewright.audit.errors import BadRecord, NoLog
from gatewright.audit.keys import rotation
from gatewright.audit.keys.store import load_secrets


def rotations(home: Path) -> list[bytes]:
    """The lines of the `rotation` receipts, oldest first and without newlines. Nothing is verified."""
    return [line[:-1] for _, line in find_rotations(home, *survey(home))]


def log_id(home: Path) -> str:
    """The id of the log's first key, which no rotation or pruning changes."""
    anchor, paths = survey(home)
    if anchor:  # a rotation is signed by the key that it retires
        path, line = next(iter(find_rotations(home, anchor, paths)), (path_in(home), anchor.line))
    elif paths:
        path = paths[0]
        line = segments.first_line(paths[0])
    else:
        raise NoLog(segments.folder_in(home))
    try:
        return record.read_envelope(line).key if line else load_secrets(home, create=False)[0].id
    except (ValueError, RecursionError) as error:
        raise BadRecord(path, 1, 1, f"the line is not a receipt: {error}") from None


def survey(home: Path) -> tuple[Anchor | None, list[Path]]:
    """The anchor, and the segments after it, as they stood at one moment."""
    anchor = read_anchor(home)
    while True:
        paths = segments.listing(segments.folder_in(home))
        if anchor == (anchor := read_anchor(home)):
            return anchor, [path for path in paths if not anchor or segments.first_seq(path) > anchor.seq]


def find_rotations(home: Path, anchor: Anchor | None, paths: list[Path]) -> list[tuple[Path, bytes]]:
    """Each rotation's file and line."""
    found = [(path_in(home), line) for line in anchor.rotations] if anchor else []
    return found + [(path, line) for path in paths if _is_rotation(line := segments.first_line(path))]


def _is_rotation(line: bytes) -> bool:
    try:
        return record.read_envelope(line).kind == rotation.KIND
    except (ValueError, RecursionError):
        return False
