"""The `rotation` receipt, by which one key hands the log to the next."""

import msgspec

from gatewright.audit import record
from gatewright.audit.ed25519 import SigningKey, raw_key_id
from gatewright.audit.record import Head

KIND = "rotation"


class Rotation(record.Envelope):
    """The members of a rotation receipt. Each is in base64."""

    old: str  # the public key that signs this receipt, and no later one
    new: str
    acceptance: str  # the new key's signature


def seal(head: Head, old: SigningKey, new: SigningKey) -> bytes:
    values = {
        "old": old.public.public_bytes_raw(),
        "new": new.public.public_bytes_raw(),
        "acceptance": new.sign(accepted_bytes(old.public.public_bytes_raw(), head.hash)),
    }
    fields = {name: record.to_base64(value) for name, value in values.items()}
    return record.seal(KIND, fields, head, old)


def accepted_bytes(old: bytes, prev: str) -> bytes:
    """What the new key signs. Otherwise anyone could forge a log and hand it over to a key that you trust."""
    return b"gatewright rotation v1\n%b\n%b" % (old.hex().encode(), prev.encode())


def read(line: bytes) -> Rotation:
    return msgspec.json.decode(line, type=Rotation)


def signer_after(envelope: record.Envelope, line: bytes) -> str:
    """The id of the key that must sign the next receipt. Raises ValueError at a malformed rotation."""
    return raw_key_id(record.read_base64(read(line).new, "new")) if envelope.kind == KIND else envelope.key
