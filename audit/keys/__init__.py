"""The keys in a home's `keys/`: one that signs, its public half, and one for digests.

libsodium signs, being the faster, and `cryptography` handles public keys. Each is imported where it is used:
reading the log needs neither, and appending needs only the first.
"""

import os
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.audit.atomic import create_once, make_folder, replace_file, sync_folder
from gatewright.audit.errors import LogError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

_SECRET_BYTES = 32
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


def load_secrets(home: Path, *, create: bool) -> tuple[SigningKey, bytes]:
    """The signing key and the digest key. Missing ones are made only if `create` is set."""
    folder = home / "keys"
    make_folder(folder)
    signing = SigningKey(_secret(folder / "signing.key", create))
    digesting = _secret(folder / "digest.key", create)

    published = folder / f"{signing.id}.pub"
    if not published.exists():
        _publish(signing, published)
    return signing, digesting


def prepare_successor(home: Path) -> SigningKey:
    """Make the key that a rotation will name. Hold the log's lock."""
    if (current := home / "keys" / "signing.key").is_symlink():
        raise LogError(
            f"{current} is a link, so its secret would outlive a rotation. Put the file itself there."
        )
    seed = os.urandom(_SECRET_BYTES)
    replace_file(home / "keys" / "next.key", seed)
    return SigningKey(seed)


def adopt(home: Path, wanted: str) -> SigningKey | None:
    """The key with that id, if it is here. A successor takes the old secret's place. Hold the log's lock."""
    folder = home / "keys"
    current, successor = folder / "signing.key", folder / "next.key"
    if (key := SigningKey(_secret(current, create=False))).id == wanted:
        return key
    if not successor.exists() or (key := SigningKey(_secret(successor, create=False))).id != wanted:
        return None
    _publish(key, folder / f"{key.id}.pub")
    successor.replace(current)
    sync_folder(folder)
    return key


def public_keys(home: Path) -> list[Path]:
    return sorted((home / "keys").glob("*.pub"))


def pem(key: SigningKey) -> bytes:
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    return key.public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def _publish(key: SigningKey, path: Path) -> None:
    create_once(path, pem(key))


def _secret(path: Path, create: bool) -> bytes:
    if not create and not path.exists():
        raise LogError(
            f"{path} is missing, and keys are never remade over an existing log. "
            "Restore it, or move the receipts and keys folders away to begin a new log."
        )
    secret = create_once(path, os.urandom(_SECRET_BYTES))
    if len(secret) != _SECRET_BYTES:
        raise LogError(
            f"{path} is damaged: it should hold {_SECRET_BYTES} bytes. "
            "Restore it, or move the receipts and keys folders away to begin a new log."
        )
    return secret
