"""Format v1 of a receipt: its envelope, the bytes that are signed, and the link to the one before."""

from binascii import b2a_base64
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

import msgspec

from audit import canonical
from audit.errors import LogError
from audit.keys import SigningKey

VERSION = 1
MAX_LINE_BYTES = 4 * 1024 * 1024  # with its newline

# Keeps a receipt's signature from passing for anything else that the same key signs.
SIGNING_CONTEXT = b"gatewright receipt v1\n"


class Envelope(msgspec.Struct):
    """The members that every receipt has."""

    v: int
    seq: int
    prev: str
    time: str
    kind: str
    key: str
    sig: str


class Head(NamedTuple):
    """The end of a chain."""

    seq: int
    hash: str


EMPTY = Head(0, "0" * 64)

_RESERVED = frozenset(Envelope.__struct_fields__)
read_envelope = msgspec.json.Decoder(Envelope).decode


def leaf_hash(line: bytes) -> str:
    """The RFC 6962 leaf hash of a line, which is given with its newline."""
    return sha256(b"\0" + line[:-1]).hexdigest()


def seal(kind: str, fields: Mapping[str, object], head: Head, key: SigningKey) -> bytes:
    """The signed line, with its newline, that follows `head`."""
    if not _RESERVED.isdisjoint(fields):
        taken = ", ".join(sorted(_RESERVED.intersection(fields)))
        raise LogError(f"a receipt cannot set {taken}: the log does that. Use another name.")

    # Encoding the members on either side of "sig" apart gives both the signed text and the line.
    now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
    early: dict[str, object] = {"key": key.id, "kind": kind, "prev": head.hash, "seq": head.seq + 1}
    late: dict[str, object] = {"time": now, "v": VERSION}
    try:
        for name, value in fields.items():
            (early if name < "sig" else late)[name] = value
        before, after = canonical.encode(early)[:-1], canonical.encode(late)[1:]
    except (ValueError, TypeError, RecursionError) as error:
        raise LogError(f"a receipt must be I-JSON ({error}). Record a digest of that value.") from error

    signature = key.sign(b"%b%b,%b" % (SIGNING_CONTEXT, before, after))
    line = b'%b,"sig":"%b",%b\n' % (before, b2a_base64(signature, newline=False), after)
    if len(line) > MAX_LINE_BYTES:
        raise LogError(
            f"a receipt of {len(line):,} bytes is over the limit of {MAX_LINE_BYTES:,}. "
            "Record digests of its large values."
        )
    return line
