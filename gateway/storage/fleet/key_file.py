"""The one secret that a fleet mounts, and the two keys that come from it."""

import hmac
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from gatewright.audit import Log, LogError, create_once, make_folder, unusable_log, vouch
from gatewright.errors import UsageError
from gatewright.policies import NotTextError, read_text

VARIABLE = "GATEWRIGHT_KEY_FILE"
MIN_KEY_LENGTH = 32
MAX_KEY_LENGTH = 4096
_FIX = "Make one with `openssl rand -base64 32`."


class FleetKeys(NamedTuple):
    digesting: bytes
    vouching: bytes  # an Ed25519 seed


def configured_keys() -> FleetKeys | None:
    """Reads the fleet's key file, if one is set.

    Raises `UsageError`. Any mode and owner will do: Kubernetes mounts a secret as it sees fit.
    """
    path = os.environ.get(VARIABLE, "").strip()
    if not path:
        return None
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_KEY_LENGTH + 1)
    except OSError as error:  # the path is left out, as it may be the secret itself
        raise UsageError(
            f"the file that {VARIABLE} names cannot be read: {error.strerror}. Give the key file's path."
        ) from None
    secret, size = _secret(data)
    if size < MIN_KEY_LENGTH or len(data) > MAX_KEY_LENGTH:
        raise UsageError(
            f"{path} must hold {MIN_KEY_LENGTH} to {MAX_KEY_LENGTH:,} random bytes or characters. {_FIX}"
        )
    digesting, vouching = (
        hmac.digest(secret, b"gatewright %b key v1" % use, "sha256") for use in (b"digest", b"fleet")
    )
    return FleetKeys(digesting, vouching)


def digest_key_id(key: bytes) -> str:
    return hmac.digest(key, b"gatewright digest key id v1", "sha256").hex()[:16]


def open_keyed_log(home: Path, *, fsync: bool, segment_bytes: int) -> Log:
    """Opens a log whose digest key comes from the key file.

    For a home without a database, whose state is keyed by its `digest.key`. Raises LogError.
    """
    keys = configured_keys()
    path = home / "keys" / "digest.key"
    assert keys is not None
    try:
        make_folder(path.parent)
        if create_once(path, keys.digesting) != keys.digesting:
            raise LogError(
                f"{home} was used with another digest key than the one from {VARIABLE}, so its pins, "
                "approvals and traces of secrets would not be recognised. Go back to the earlier setting, "
                "use a new GATEWRIGHT_HOME, or forget them: stop its gateways, "
                f"and delete {path} and state.db*."
            )
        with closing(Log(home)):  # which makes the key to vouch for
            vouch(home, keys.vouching)
    except OSError as error:
        raise unusable_log(error, home) from error
    return Log(home, fsync=fsync, segment_bytes=segment_bytes)


def _secret(data: bytes) -> tuple[bytes, int]:
    """Returns the key file's secret, the same however an editor saved it, and its size."""
    with suppress(NotTextError):
        text = "".join(read_text(data).split())
        if text.isascii() and text.isprintable():
            return text.encode(), len(text)
    return data.rstrip(b"\r\n"), len(data)  # random bytes may themselves end in a newline
