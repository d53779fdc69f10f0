"""Reads the next receipts to send, for a replica or a laptop."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain as joined
from pathlib import Path

from gatewright.audit import Bookmark, LogLine, lines_from, read_anchor

BATCH_BYTES = 1024 * 1024


def next_batch(home: Path, end: Bookmark, held: Bookmark) -> tuple[Bookmark, list[LogLine]] | None:
    """Returns the receiver's `end` as a place on this disk, and the lines after it.

    None if this log has another receipt there, or none. `held` is the last such place, which saves a search.
    """
    lines = lines_from(home, end.seq, held)
    first = next(lines, None)
    anchor = read_anchor(home)
    if first and first.seq == end.seq:
        end = end._replace(offset=first.offset)
        ours = first.bookmark().hash
    elif first:
        # What was pruned cannot be compared, or sent. Readers are told of the gap.
        ours = anchor.head if anchor and anchor.seq == end.seq else end.hash
        lines = joined([first], lines)
    else:
        ours = ""
    if ours != end.hash:
        return None
    return end, _batch(lines)


def _batch(lines: Iterator[LogLine]) -> list[LogLine]:
    batch = []
    room = BATCH_BYTES
    for line in lines:
        batch.append(line)
        room = room - len(line.data)
        if room <= 0:
            break
    # A power cut must not take back what the database has, or the chain would fork.
    for segment in {line.segment for line in batch}:
        with segment.open("rb") as file, suppress(OSError):  # a read-only mount may refuse
            os.fsync(file.fileno())
    return batch
