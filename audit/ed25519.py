"""The Ed25519 signing key, and the ids by which receipts name keys.

libsodium signs, being the faster, and `cryptography` handles public keys. Each is imported where it is used:
reading the log needs neither, and appending needs only the first.
"""

from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

_SIGNATURE_BYTES = 64


class SigningKey:
    def __init__(self, seed: bytes) -> None:
        from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

        self._sign = crypto_sign
        self._raw_public, self._secret = crypto_sign_seed_keypair(seed)
        self.id = raw_key_id(self._raw_public)

    def sign(self, message: bytes) -> bytes:
        return self._sign(message, self._secret)[:_SIGNATURE_BYTES]

    @cached_property
    def public(self) -> "Ed25519PublicKey":
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        return Ed25519PublicKey.from_public_bytes(self._raw_public)


def key_id(public: "Ed25519PublicKey") -> str:
    return raw_key_id(public.public_bytes_raw())


def raw_key_id(public: bytes) -> str:
    return sha256(public).hexdigest()[:16]


def pem(key: SigningKey) -> bytes:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return key.public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
