"""DSSE 1.0 envelopes with Ed25519 signatures: https://github.com/secure-systems-lab/dsse."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from nacl.exceptions import CryptoError
from nacl.signing import VerifyKey

from gatewright.audit import SigningKey
from gatewright.gateway.manifests import ManifestError

MAX_SIGNATURES = 16


class _Signature(Struct):
    sig: str
    keyid: str | None = None  # an unauthenticated hint, which verifying ignores


class _Envelope(Struct, rename="camel"):
    payload: str
    payload_type: str
    signatures: list[_Signature]


class Verified(NamedTuple):
    payload: bytes
    key: str  # the trusted key that signed it, in hex


def pae(payload_type: str, payload: bytes) -> bytes:
    """The pre-authentication encoding, which is what gets signed."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def sign(payload_type: str, payload: bytes, key: SigningKey) -> bytes:
    signature = _Signature(_encoded(key.sign(pae(payload_type, payload))), key.id)
    return msgspec.json.encode(_Envelope(_encoded(payload), payload_type, [signature])) + b"\n"


def verify(data: bytes, payload_type: str, keys: Sequence[str]) -> Verified:
    """Returns the payload if one of `keys` signed it as that type, or raises `ManifestError`."""
    envelope = _parse(data)
    payload = _decoded(envelope.payload)
    signatures = [_decoded(each.sig) for each in envelope.signatures]
    key = _signer(pae(envelope.payload_type, payload), signatures, keys)
    if envelope.payload_type != payload_type:
        raise ManifestError(f"its payload type is not {payload_type}")
    return Verified(payload, key)


def unverified_payload(data: bytes) -> bytes:
    """Only for choosing the keys to verify with. Raises `ManifestError`."""
    return _decoded(_parse(data).payload)


def _parse(data: bytes) -> _Envelope:
    try:
        envelope = msgspec.json.decode(data, type=_Envelope)
    except (ValueError, RecursionError):
        raise ManifestError("it is not a DSSE envelope") from None
    if len(envelope.signatures) > MAX_SIGNATURES:
        raise ManifestError(f"it has more than {MAX_SIGNATURES} signatures")
    return envelope


def _signer(message: bytes, signatures: Sequence[bytes], keys: Sequence[str]) -> str:
    for key in keys:
        for signature in signatures:
            with suppress(CryptoError):
                VerifyKey(bytes.fromhex(key)).verify(message, signature)
                return key
    raise ManifestError("it was altered, or signed by no key that the policy trusts for this server")


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _decoded(text: str) -> bytes:
    """Verifiers must take both the standard and the URL-safe alphabet."""
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise ManifestError("its payload or a signature is not base64") from None
