"""Finds the public key that checks a log. Given a fleet's key, follows its voucher to the log's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright import audit


@contextmanager
def rereadable(key: Path | None) -> Iterator[Path | None]:
    """Makes a key file, which may be a pipe, readable more than once."""
    if key is None:
        yield None
        return
    import tempfile

    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(audit.read_key(key).public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
        yield Path(file.name)


def key_for(home: Path, key: Path) -> Path:
    """Returns the key that checks one log. `key` must be rereadable. Raises `Unvouched`."""
    try:
        return audit.vouched_key(home, key)
    except audit.Unvouched:
        if any(own.read_bytes() == key.read_bytes() for own in home.glob("keys/*.pub")):
            return key  # it may be the log's own, which `verify` finds out
        raise
