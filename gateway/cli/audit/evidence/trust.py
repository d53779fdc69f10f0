"""From the key that a person gives to the one that checks a log. A fleet's key vouches for each log's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatewright import audit


@contextmanager
def rereadable(key: Path | None) -> Iterator[Path | None]:
    """It is read more than once, and may be a pipe."""
    if key is None:
        yield None
        return
    import tempfile

    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(audit.read_key(key).public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
        yield Path(file.name)


def key_for(home: Path, key: Path) -> Path:
    """`key` is a rereadable one. Raises Unvouched."""
    try:
        return audit.vouched_key(home, key)
    except audit.Unvouched:
        if any(own.read_bytes() == key.read_bytes() for own in home.glob("keys/*.pub")):
            return key  # it may be the log's own, which `verify` finds out
        raise
