"""A tree's size and root as a signed note: c2sp.org/tlog-checkpoint and c2sp.org/signed-note."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from gatewright.audit.ed25519 import SigningKey
from gatewright.audit.errors import BadProof
from gatewright.audit.keys.signed_note import key_hash
from gatewright.audit.record import to_base64
from gatewright.audit.tree import text

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

Trusted = Mapping[str, "Ed25519PublicKey"]

MAX_SIGNATURES = 100

_ROTATION = "rotation "
_SIGNATURE_LINE = re.compile(r"— ([^\s+]+) (\S+)")


class Checkpoint(NamedTuple):
    origin: str  # names the log, and is the name of its key too
    size: int
    root: bytes

    def sign(self, key: SigningKey, rotations: Iterable[bytes] = ()) -> bytes:
        """Returns this checkpoint as a signed note.

        `rotations` are the lines of the receipts that lead from the log's first key to this one.
        """
        lines = [self.origin, str(self.size), to_base64(self.root)]
        lines += [_ROTATION + to_base64(line) for line in rotations]
        body = "".join(f"{line}\n" for line in lines).encode()
        signature = to_base64(key_hash(self.origin, key.public) + key.sign(body))
        return body + f"\n— {self.origin} {signature}\n".encode()


def origin_of(log_id: str) -> str:
    return f"gatewright/{log_id}"


def open_checkpoint(note: bytes, trusted: Trusted) -> Checkpoint:
    """Verifies and parses a checkpoint.

    Raises BadProof unless one of `trusted` signed it, or handed the log on to the key that did.

    Others' signatures, as a witness's, are ignored.
    """
    from cryptography.exceptions import InvalidSignature

    body, signatures = _split(note)
    checkpoint = _read_body(body)
    known = {key_hash(checkpoint.origin, public): public for public in trusted.values()}
    by_the_log = [signature for name, signature in signatures if name == checkpoint.origin]
    if not any(signature[:4] in known for signature in by_the_log):
        known = {key_hash(checkpoint.origin, key): key for key in _successors(body, checkpoint, trusted)}
    checkable = [signature for signature in by_the_log if signature[:4] in known]
    if not checkable:
        raise BadProof(_untrusted(checkpoint.origin, by_the_log))
    for signature in checkable:
        try:
            known[signature[:4]].verify(signature[4:], body.encode())
        except InvalidSignature:
            raise BadProof("the signature does not match: the checkpoint was changed") from None
    return checkpoint


def read_unverified(note: bytes) -> Checkpoint:
    """Parses a checkpoint without checking its signature, for a caller that compares it with the log."""
    return _read_body(_split(note)[0])


def _successors(body: str, checkpoint: Checkpoint, trusted: Trusted) -> Iterator["Ed25519PublicKey"]:
    """Yields the keys that trusted keys handed the log on to.

    Only forwards: a later key says nothing of what a retired one may have signed since.
    """
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    from gatewright.audit.line_checks import BadLine, check_rotation  # loads libsodium

    vouched = {public.public_bytes_raw() for public in trusted.values()}
    for extension in body.split("\n")[3:]:
        if not extension.startswith(_ROTATION):
            continue
        line = text.from_base64(extension.removeprefix(_ROTATION), "a rotation")
        try:
            read, old, new = check_rotation(line + b"\n")
        except BadLine as why:
            raise BadProof(f"a rotation in the checkpoint is bad: {why}") from None
        if read.seq > checkpoint.size:
            raise BadProof(f"the rotation at seq {read.seq} is past the checkpoint's end")
        if old.raw in vouched:
            vouched.add(new.raw)
            yield Ed25519PublicKey.from_public_bytes(new.raw)


def _split(note: bytes) -> tuple[str, list[tuple[str, bytes]]]:
    body, blank, rest = text.decode(note).rpartition("\n\n")
    lines = rest.split("\n", MAX_SIGNATURES + 1)[:-1]
    if not blank or not lines:
        raise BadProof("it is not a checkpoint, which ends in one empty line and then signatures")
    if len(lines) > MAX_SIGNATURES:
        raise BadProof(f"it has more than {MAX_SIGNATURES} signatures")
    signatures = []
    for line in lines:
        match = _SIGNATURE_LINE.fullmatch(line)
        if not match:
            raise BadProof(
                "a signature line is not an em dash, a name and base64. PowerShell's `>` garbles the dash "
                "unless the console's encoding is UTF-8; put it back, or save the file again"
            )
        signature = text.from_base64(match[2], "a signature")
        if len(signature) <= 4:
            raise BadProof("a signature is too short")
        signatures.append((match[1], signature))
    return body + "\n", signatures


def _read_body(body: str) -> Checkpoint:
    lines = body.split("\n", 3)
    if len(lines) < 4 or not lines[0] or "\n\n" in body:
        raise BadProof("it is not a checkpoint, which begins with an origin, a size and a root")
    return Checkpoint(lines[0], text.read_number(lines[1], "the size"), text.read_hash(lines[2], "the root"))


def _untrusted(origin: str, signatures: list[bytes]) -> str:
    if not signatures:
        return "the checkpoint has no signature in the name of its origin"
    return (
        f"no trusted key signed the checkpoint. It needs the one whose verifier key begins "
        f"{origin[:100]}+{signatures[0][:4].hex()}: another log's, or an earlier key of this one"
    )
