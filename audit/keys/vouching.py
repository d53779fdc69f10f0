"""The record by which a fleet's key vouches for one log's own key."""

from pathlib import Path

import msgspec

from gatewright.audit import atomic, record
from gatewright.audit.ed25519 import SigningKey, key_id, pem, raw_key_id
from gatewright.audit.errors import LogError, Unvouched, unusable_log
from gatewright.audit.keys.store import load_secrets
from gatewright.audit.keys.succession import log_id

_MAX_BYTES = 4096


class _Voucher(msgspec.Struct):
    v: int
    log: str
    key: str
    sig: str


def public_pem(seed: bytes) -> bytes:
    return pem(SigningKey(seed))


def vouch(home: Path, seed: bytes) -> None:
    """Signs the log's key with the fleet's key, and saves that voucher.

    Once for a log: any one of its keys vouches for those before and after. Raises OSError or LogError.
    """
    fleet = SigningKey(seed)
    log = log_id(home)
    path = _path(home, log, fleet.id)
    if not path.exists():
        own = load_secrets(home, create=False)[0].public.public_bytes_raw()
        atomic.create_once(path, _voucher(fleet, log, own))


def voucher_for(log: str, first_key: bytes, seed: bytes) -> tuple[str, bytes]:
    """The name and content of a voucher for a log that is kept elsewhere, given its first key as PEM.

    Raises ValueError if that is not its key.
    """
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        public = load_pem_public_key(first_key)
    except UnsupportedAlgorithm as error:
        raise ValueError(error) from None
    if not isinstance(public, Ed25519PublicKey) or key_id(public) != log:
        raise ValueError("it is another key")
    fleet = SigningKey(seed)
    return str(_path(Path(), log, fleet.id)), _voucher(fleet, log, public.public_bytes_raw())


def vouched_key(home: Path, fleet_key: Path) -> Path:
    """The file of the log's key that the public key in `fleet_key` vouches for. Give it to `verify`.

    Raises Unvouched if there is none, and another LogError if `fleet_key` or the log cannot be read.
    """
    from cryptography.exceptions import InvalidSignature

    from gatewright.audit.keys.files import read_key

    fleet = read_key(fleet_key)
    try:
        log = log_id(home)
        fleet_id = key_id(fleet)
    except OSError as error:
        raise unusable_log(error, home) from error
    try:
        with _path(home, log, fleet_id).open("rb") as file:
            voucher = msgspec.json.decode(file.read(_MAX_BYTES), type=_Voucher)
        if voucher.v > 1:
            raise Unvouched(f"this chain's voucher is of format {voucher.v}. Upgrade Gatewright.")
        own = record.read_base64(voucher.key, "key")
        fleet.verify(record.read_base64(voucher.sig, "sig"), _signed_bytes(log, own))
        public = home / "keys" / f"{raw_key_id(own)}.pub"
        if (voucher.v, voucher.log) == (1, log) and read_key(public).public_bytes_raw() == own:
            return public
    except Unvouched:
        raise
    except (OSError, ValueError, InvalidSignature, LogError):
        pass
    raise Unvouched(
        f"key {fleet_id} does not vouch for this chain: it was written by someone without the fleet's "
        "key file, or its voucher or public key was changed."
    )


def _voucher(fleet: SigningKey, log: str, key: bytes) -> bytes:
    signature = fleet.sign(_signed_bytes(log, key))
    return msgspec.json.encode(_Voucher(1, log, record.to_base64(key), record.to_base64(signature))) + b"\n"


def _path(home: Path, log: str, fleet: str) -> Path:
    if len(log) != len(fleet) or log.strip("0123456789abcdef"):  # a copied log may say anything
        raise ValueError("the log's id is no key's")
    return home / "keys" / f"{log}.{fleet}.voucher"


def _signed_bytes(log: str, key: bytes) -> bytes:
    return f"gatewright voucher v1\n{log}\n{key.hex()}".encode()
