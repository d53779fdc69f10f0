"""The files of public keys that check a checkpoint."""

import json
import re
from base64 import b64decode
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.audit.errors import LogError, unusable_log
from gatewright.audit.keys.signed_note import ED25519, verifier_key
from gatewright.audit.keys.succession import log_id

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

_MAX_BYTES = 64 * 1024
_VERIFIER_KEY = re.compile(r"([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})")


def read_key(path: Path) -> "Ed25519PublicKey":
    """Reads a public key in PEM or verifier-key form. The file is read once, so it may be a pipe."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES)
        saved = content.decode(json.detect_encoding(content), "ignore").strip()
        match = _VERIFIER_KEY.fullmatch(saved)
        if match:
            public = Ed25519PublicKey.from_public_bytes(b64decode(match[2]).removeprefix(ED25519))
            if verifier_key(match[1], public) == saved:
                return public
        elif isinstance(key := load_pem_public_key(saved.encode()), Ed25519PublicKey):
            return key
    except OSError as error:
        raise unusable_log(error, path) from error
    except (ValueError, UnsupportedAlgorithm):
        pass
    raise LogError(
        f"{path} is not an Ed25519 public key. Use a keys/*.pub file of the log, "
        "or what `gatewright audit checkpoint --verifier-key` prints."
    )


def first_key_file(home: Path) -> Path:
    """Returns the file of the log's first key, which can check every checkpoint of the log."""
    return home / "keys" / f"{log_id(home)}.pub"
