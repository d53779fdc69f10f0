"""The latest head, kept apart from the log, which shows a log that was cut short or replaced.

It is written after each receipt, so a crash leaves it behind the log and never ahead. It is not signed:
whoever could forge it could as well delete it.
"""

import os
import re
import zlib
from pathlib import Path

from gatewright.audit import record, segments
from gatewright.audit.record import Head

_FORMAT = re.compile(rb"(1 ([0-9]{16}) ([0-9a-f]{64})) ([0-9a-f]{8})\n")
_READS = 3  # one may meet a write half way


def path_in(home: Path) -> Path:
    return home / "head"


def write(path: Path, head: Head) -> None:
    """Overwrites it in place, which is quick and needs no room on the disk. Hold the log's lock."""
    text = b"1 %016d %b" % (head.seq, head.hash.encode())
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        os.pwrite(descriptor, b"%b %08x\n" % (text, zlib.crc32(text)), 0)
    finally:
        os.close(descriptor)


def read(path: Path) -> Head | None:
    """None if none was kept, as in a copy of a log, or if a power cut has left it unfinished."""
    for _ in range(_READS):
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            match = _FORMAT.match(os.read(descriptor, 128))
        finally:
            os.close(descriptor)
        if match and zlib.crc32(match[1]) == int(match[4], 16):
            return Head(int(match[2]), match[3].decode())
    return None


def is_in_log(home: Path, head: Head) -> bool:
    """Whether the log has that receipt, or has pruned it. This reads a segment, and checks no signature."""
    from gatewright.audit.keys.succession import survey

    anchor, paths = survey(home)
    if anchor and head.seq <= anchor.seq:
        return head.seq < anchor.seq or head.hash == anchor.head
    for path in reversed(paths):
        first = segments.first_seq(path)
        if first <= head.seq:
            numbered = enumerate(segments.lines(path), first)
            return any(seq == head.seq and record.leaf_hash(line) == head.hash for seq, line in numbered)
    return False
