"""The key that signs manifests: an Ed25519 private key in a PEM file."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gatewright.audit import SigningKey, create_once
from gatewright.gateway.manifests import ManifestError


def default_file(home: Path) -> Path:
    return home / "manifest.key"


def create(path: Path) -> None:
    """Makes the file, unless it exists. Raises `ManifestError`."""
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    try:
        create_once(path, pem)
    except OSError as error:
        raise ManifestError(f"cannot make the key {path}: {error.strerror}") from None


def load(path: Path) -> SigningKey:
    """Raises `ManifestError`."""
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise ManifestError(
            f"cannot read the key {path}: {error.strerror}. `gatewright manifest key` makes one."
        ) from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ManifestError(f"{path} is not an Ed25519 private key in PEM, with no passphrase")
    return SigningKey(key.private_bytes_raw())
