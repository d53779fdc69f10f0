"""Format v1 of a receipt: its envelope, the bytes that are signed, and the link to the one before."""

import time
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256

import msgspec

from gatewright.audit import canonical
from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.errors import LogError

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


class Head(msgspec.Struct, frozen=True):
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
    """Signs a receipt that follows `head`, and returns its line, with the newline."""
    if not _RESERVED.isdisjoint(fields):
        taken = ", ".join(sorted(_RESERVED.intersection(fields)))
        raise LogError(f"a receipt cannot set {taken}: the log does that. Use another name.")

    members = {
        **fields,
        "v": VERSION,
        "seq": head.seq + 1,
        "prev": head.hash,
        "time": _now(),
        "kind": kind,
        "key": key.id,
    }
    try:
        before, after = canonical.encode_around(members, "sig")
    except (ValueError, TypeError, RecursionError) as error:
        raise LogError(f"a receipt must be I-JSON ({error}). Record a digest of that value.") from error

    signature = key.sign(SIGNING_CONTEXT + before.removesuffix(b',"sig":') + after)
    line = b'%b"%b"%b\n' % (before, b2a_base64(signature, newline=False), after)
    if len(line) > MAX_LINE_BYTES:
        raise LogError(
            f"a receipt of {len(line):,} bytes is over the limit of {MAX_LINE_BYTES:,}. "
            "Record digests of its large values."
        )
    return line


def to_base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def read_base64(text: str, member: str) -> bytes:
    # Several texts decode to the same bytes, and each would give the line another hash.
    try:
        data = a2b_base64(text)
    except ValueError:
        data = b""
    if to_base64(data) != text:
        raise ValueError(f"`{member}` is not canonical base64")
    return data


def _now() -> str:
    second, nanoseconds = divmod(time.time_ns(), 1_000_000_000)
    return f"{_format_second(second)}.{nanoseconds // 1000:06}Z"


@lru_cache(maxsize=1)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
