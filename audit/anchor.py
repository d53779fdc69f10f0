"""Reads the anchor, `receipts/anchor.json`: the `prune` receipt that stands in for pruned receipts."""

from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from gatewright.audit import record, segments
from gatewright.audit.errors import BadRecord

KIND = "prune"

_Hash = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class Anchor(NamedTuple):
    """The log up to `seq`, in brief. Reading one checks no signature: `verify` does."""

    seq: int  # of the last pruned receipt
    head: str  # that receipt's leaf hash
    hashes: tuple[bytes, ...]  # the tree's frontier at that size
    until: str  # that receipt's time
    rotations: tuple[bytes, ...]  # the lines of the pruned `rotation` receipts, each with its newline
    receipt: int  # the seq of the `prune` receipt
    time: str  # when that was signed
    line: bytes  # its line, with the newline


class _Members(record.Envelope):
    through: Annotated[int, msgspec.Meta(ge=1)]
    head: _Hash
    hashes: list[_Hash]
    until: str
    rotations: list[str]


def path_in(home: Path) -> Path:
    return segments.folder_in(home) / "anchor.json"


def read_anchor(home: Path) -> Anchor | None:
    """None if nothing was pruned. Raises BadRecord if the file is no anchor."""
    try:
        with path_in(home).open("rb") as file:
            line = file.read(record.MAX_LINE_BYTES + 1)
    except FileNotFoundError:
        return None
    try:
        version = msgspec.json.decode(line, type=record.Envelope).v
        if version != record.VERSION:
            raise BadRecord(path_in(home), 1, 1, f"the anchor is of format {version}. Upgrade Gatewright")
        return _parse(line)
    except (ValueError, RecursionError) as error:
        raise BadRecord(path_in(home), 1, 1, f"the anchor is not a `prune` receipt: {error}") from None


def _parse(line: bytes) -> Anchor:
    read = msgspec.json.decode(line, type=_Members)
    if read.kind != KIND or not line.endswith(b"}\n"):
        raise ValueError("it is not one line of that kind")
    if read.through >= read.seq or len(read.hashes) != read.through.bit_count():
        raise ValueError("`through` does not fit its `seq` and `hashes`")
    hashes = tuple(map(bytes.fromhex, read.hashes))
    rotations = tuple(f"{text}\n".encode() for text in read.rotations)
    return Anchor(read.through, read.head, hashes, read.until, rotations, read.seq, read.time, line)
