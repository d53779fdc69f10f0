"""The segments' summaries, kept in `tree/`. Deleting or damaging them costs only time."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from gatewright.audit import atomic
from gatewright.audit.lock import locked
from gatewright.audit.tree.pieces import Summary

Summaries = dict[str, Summary]  # by the segment's name


def load(home: Path) -> Summaries:
    with suppress(OSError, ValueError):
        stored = _path(home).read_bytes()
        checksum = stored[:32]
        body = stored[32:]
        if sha256(body).digest() == checksum:
            return msgspec.msgpack.decode(body, type=Summaries)
    return {}


def save(home: Path, summaries: Summaries) -> None:
    """Saves the summaries, if it can.

    If another process is saving, or the disk is full, the next reader has a little more to do.
    """
    body = msgspec.msgpack.encode(summaries)
    with suppress(OSError), locked(_path(home).parent, 0):
        atomic.replace_file(_path(home), sha256(body).digest() + body)


def _path(home: Path) -> Path:
    return home / "tree" / "hashes.v1"
