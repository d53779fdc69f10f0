"""The files in a home's `keys/`: the signing key, its public half, and the key for digests."""

import os
from pathlib import Path

from gatewright.audit.atomic import create_once, make_folder, replace_file, sync_folder
from gatewright.audit.ed25519 import SigningKey, pem
from gatewright.audit.errors import LogError, Stranded

_SECRET_BYTES = 32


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
    current = home / "keys" / "signing.key"
    if current.is_symlink():
        raise LogError(
            f"{current} is a link, so its secret would outlive a rotation. Put the file itself there."
        )
    seed = os.urandom(_SECRET_BYTES)
    replace_file(home / "keys" / "next.key", seed)
    return SigningKey(seed)


def adopt_signing_key(home: Path, wanted: str) -> SigningKey | None:
    """The key with that id, if it is here. A successor takes the old secret's place. Hold the log's lock."""
    folder = home / "keys"
    current = folder / "signing.key"
    successor = folder / "next.key"
    key = SigningKey(_secret(current, create=False))
    if key.id == wanted:
        return key
    if not successor.exists() or (key := SigningKey(_secret(successor, create=False))).id != wanted:
        return None
    _publish(key, folder / f"{key.id}.pub")
    successor.replace(current)
    sync_folder(folder)
    return key


def public_keys(home: Path) -> list[Path]:
    return sorted((home / "keys").glob("[!.]*.pub"))


def has_secret(path: Path) -> bool:
    return path.is_file() and path.stat().st_size == _SECRET_BYTES


def _publish(key: SigningKey, path: Path) -> None:
    create_once(path, pem(key))


def _secret(path: Path, create: bool) -> bytes:
    if not create and not path.exists():
        raise Stranded(f"{path} is missing, and keys are never remade over an existing log")
    secret = create_once(path, os.urandom(_SECRET_BYTES))
    if len(secret) != _SECRET_BYTES:
        raise Stranded(f"{path} is damaged: it should hold {_SECRET_BYTES} bytes")
    return secret
