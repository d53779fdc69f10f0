"""Checking a whole log, one line at a time."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from audit import canonical, keys, record, segments
from audit.errors import BadRecord, LogError, NoLog, unusable
from audit.record import Head

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Trusted = Mapping[str, "Ed25519PublicKey"]


class Verified(NamedTuple):
    """An unbroken, signed chain from seq 1. It does not show that no receipts were cut from its end."""

    receipts: int
    segments: int
    head: str  # the leaf hash of the last receipt
    keys: list[str]  # the ids of those that signed
    recoveries: int
    unfinished_bytes: int  # after the last whole line: being written, or torn


class _Fault(Exception):
    """Why one line is bad."""


def verify(home: Path, *, key: Path | None = None) -> Verified:
    """Check every receipt against `key`, or else against the public keys in `home`.

    Raises BadRecord at the first bad one, NoLog if there is no log, and LogError if it cannot be read.
    """
    folder = segments.folder_in(home)
    try:
        paths = segments.listing(folder)
        public = map(keys.read_public_key, [key] if key else keys.public_keys(home))
        trusted = {keys.key_id(each): each for each in public}
        if not paths:
            raise NoLog(folder)
        if not trusted:
            raise LogError(f"there is no public key in {home / 'keys'}. Give the log's key with --key.")
        verified = _check_chain(paths, trusted)
        if strays := segments.strays(folder):
            raise BadRecord(strays[0], 1, verified.receipts + 1, "the file is not named as a segment")
    except OSError as error:
        raise unusable(error, folder) from error
    return verified


def _check_chain(paths: list[Path], trusted: Trusted) -> Verified:
    head, signers, recoveries, unfinished = record.EMPTY, set(), 0, 0
    for path in paths:
        if (first := segments.first_seq(path)) != head.seq + 1:
            raise BadRecord(path, 1, head.seq + 1, f"the segment is named for seq {first}")
        for number, line in enumerate(segments.lines(path), 1):
            try:
                if len(line) > record.MAX_LINE_BYTES:
                    raise _Fault(f"the line is longer than {record.MAX_LINE_BYTES:,} bytes")
                if not line.endswith(b"\n"):
                    _check_unfinished(line, head, trusted, is_last=path == paths[-1])
                    unfinished = len(line)
                    break
                envelope = _check_receipt(line[:-1], head, trusted)
            except _Fault as fault:
                raise BadRecord(path, number, head.seq + 1, str(fault)) from None
            head = Head(envelope.seq, record.leaf_hash(line))
            signers.add(envelope.key)
            recoveries += envelope.kind == "recovery"
    return Verified(head.seq, len(paths), head.hash, sorted(signers), recoveries, unfinished)


def _check_receipt(text: bytes, head: Head, trusted: Trusted) -> record.Envelope:
    from cryptography.exceptions import InvalidSignature

    try:
        envelope = record.read_envelope(text)
        members = canonical.decode(text)
    except (ValueError, RecursionError) as error:
        raise _Fault(f"the line is not a receipt: {error}") from None
    if envelope.v != record.VERSION:
        raise _Fault(f"format {envelope.v} is unknown to this version of Gatewright")
    if envelope.seq != head.seq + 1:
        raise _Fault(f"found seq {envelope.seq}: receipts were removed, repeated or reordered")
    if envelope.prev != head.hash:
        raise _Fault("`prev` is not the hash of the line before")
    if envelope.key not in trusted:
        raise _Fault(f"signed by key {envelope.key}, which is not trusted")

    del members["sig"]
    try:
        trusted[envelope.key].verify(_signature(envelope), record.SIGNING_CONTEXT + canonical.encode(members))
    except InvalidSignature:
        raise _Fault("the signature does not match: the receipt was changed") from None
    return envelope


def _signature(envelope: record.Envelope) -> bytes:
    # Several texts decode to the same bytes, and each would give the line another hash.
    try:
        signature = b64decode(envelope.sig)
    except ValueError:
        signature = b""
    if b64encode(signature).decode() != envelope.sig:
        raise _Fault("`sig` is not canonical base64")
    return signature


def _check_unfinished(rest: bytes, head: Head, trusted: Trusted, *, is_last: bool) -> None:
    if not is_last:
        raise _Fault("the line is unfinished, yet another segment follows")
    try:
        _check_receipt(rest[:-1], head, trusted)
    except _Fault:
        return
    raise _Fault("the newline after the receipt was changed")
