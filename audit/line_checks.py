"""Checks one line of a log: its format, its link to the line before, and its signature."""

from typing import Any

from nacl.bindings import crypto_sign_open
from nacl.exceptions import BadSignatureError

from gatewright.audit import canonical, record
from gatewright.audit.ed25519 import raw_key_id
from gatewright.audit.keys import rotation
from gatewright.audit.record import Head
from gatewright.errors import GatewrightError

_KEY_BYTES = 32
_SIGNATURE_BYTES = 64


class BadLine(GatewrightError):
    """Why one line is bad."""


class VerifyingKey:
    """A public key, in a form that can be sent to a worker."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.id = raw_key_id(raw)

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            crypto_sign_open(signature + message, self.raw)
        except BadSignatureError:
            return False
        return len(signature) == _SIGNATURE_BYTES


def check_line(line: bytes, head: Head | None, key: VerifyingKey) -> dict[str, Any]:
    """Checks that `key` signed a line, given with its newline, and that it follows `head`, if any.

    Returns its members, or raises BadLine.
    """
    if len(line) > record.MAX_LINE_BYTES:
        raise BadLine(f"the line is longer than {record.MAX_LINE_BYTES:,} bytes")
    text = line[:-1]
    try:
        envelope = record.read_envelope(text)
        members: dict[str, Any] = canonical.decode(text)
        signature = record.read_base64(envelope.sig, "sig")
    except (ValueError, RecursionError) as error:
        raise BadLine(f"the line is not a receipt: {error}") from None
    if envelope.v != record.VERSION:
        raise BadLine(f"format {envelope.v} is unknown to this version of Gatewright")
    if head and envelope.seq != head.seq + 1:
        raise BadLine(f"found seq {envelope.seq}: receipts were removed, repeated or reordered")
    if head and envelope.prev != head.hash:
        raise BadLine("`prev` is not the hash of the line before")
    if envelope.key != key.id:
        raise BadLine(f"signed by key {envelope.key}, which is not trusted here: the log's key is {key.id}")

    # Cutting a member out leaves the text canonical. Were this a nested `sig`, the signature would
    # have to cover itself.
    unsigned = text.replace(b',"sig":"%b"' % envelope.sig.encode(), b"", 1)
    if not key.signed(record.SIGNING_CONTEXT + unsigned, signature):
        raise BadLine("the signature does not match: the receipt was changed")
    return members


def check_rotation(line: bytes) -> tuple[rotation.Rotation, VerifyingKey, VerifyingKey]:
    """Checks that both keys signed a rotation, and returns it with the old key and the new.

    Neither need be the log's.
    """
    try:
        read = rotation.read(line)
        old = VerifyingKey(record.read_base64(read.old, "old"))
        new = VerifyingKey(record.read_base64(read.new, "new"))
        acceptance = record.read_base64(read.acceptance, "acceptance")
    except (ValueError, RecursionError) as error:
        raise BadLine(str(error)) from None
    if read.kind != rotation.KIND or len(old.raw) != _KEY_BYTES or len(new.raw) != _KEY_BYTES:
        raise BadLine("the line is not a rotation between two Ed25519 keys")
    check_line(line, None, old)
    if not new.signed(rotation.accepted_bytes(old.raw, read.prev), acceptance):
        raise BadLine(f"key {new.id} did not accept this rotation")
    return read, old, new
