"""How c2sp.org/signed-note, the format of checkpoints, names and spells a public key."""

from hashlib import sha256
from typing import TYPE_CHECKING

from gatewright.audit.record import to_base64

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

ED25519 = b"\1"  # the format's id for the algorithm


def verifier_key(origin: str, public: "Ed25519PublicKey") -> str:
    """A public key as other tools for signed notes take it."""
    return f"{origin}+{key_hash(origin, public).hex()}+{to_base64(ED25519 + public.public_bytes_raw())}"


def key_hash(name: str, public: "Ed25519PublicKey") -> bytes:
    return sha256(name.encode() + b"\n" + ED25519 + public.public_bytes_raw()).digest()[:4]
