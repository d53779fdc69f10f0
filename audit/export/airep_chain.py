"""AIREP's integrity layer: each export is a new chain, hashed and signed under the protocol's own tags."""

from base64 import b64decode
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

from gatewright.audit import canonical, record, segments
from gatewright.audit.ed25519 import key_id
from gatewright.audit.errors import LogError, unusable_log
from gatewright.audit.keys.files import read_key
from gatewright.audit.keys.store import load_secrets, public_keys
from gatewright.audit.reader import Receipt

Artifact = dict[str, Any]

VERSION = "0.2"


class Chain:
    def __init__(self, home: Path) -> None:
        try:
            if not (home / "keys" / "signing.key").exists():
                raise LogError(
                    f"AIREP artifacts are signed, and {home / 'keys'} has no signing.key. "
                    "Export them where the log is written, or choose another format."
                )
            self._key = load_secrets(home, create=False)[0]
            self._public = {key_id(key): key for key in map(read_key, public_keys(home))}
        except OSError as error:
            raise unusable_log(error, home) from error
        self._folder = segments.folder_in(home)
        self._id = str(uuid4())
        self._sequence = 0
        self._previous = f"sha256:{'0' * 64}"

    def require_signed(self, receipt: Receipt) -> None:
        """Checks a receipt's own signature, so that an export never signs a forged line."""
        from cryptography.exceptions import InvalidSignature

        try:
            members = canonical.decode(receipt.line)
            if canonical.encode(members) != receipt.line:
                raise InvalidSignature
            signature = b64decode(members.pop("sig"))
            self._public[members["key"]].verify(signature, record.SIGNING_CONTEXT + canonical.encode(members))
        except (InvalidSignature, KeyError, ValueError, RecursionError):
            earlier = [each for each in segments.listing(self._folder) if int(each.stem) <= receipt.seq]
            path = earlier[-1] if earlier else self._folder / segments.name_for(receipt.seq)
            why = "the signature does not hold, so it was not exported. Run `gatewright audit verify`."
            raise segments.bad_record(path, receipt.seq, why) from None

    def append(self, kind: str, members: Artifact) -> Artifact:
        body = {
            "airep_version": VERSION,
            "artifact_type": kind,
            "chain_id": self._id,
            "record_id": str(uuid4()),
            "sequence": self._sequence,
            **members,
            "integrity": {"previous": self._previous},
        }
        hashed = f"AIREP/{VERSION}/hash/{kind}\n".encode() + canonical.encode(body)
        current = f"sha256:{sha256(hashed).hexdigest()}"
        signature = self._key.sign(f"AIREP/{VERSION}/sig/{kind}\ned25519\n{current}".encode())
        body["integrity"] |= {"current": current, "signature": {"alg": "ed25519", "value": signature.hex()}}
        self._sequence = self._sequence + 1
        self._previous = current
        return body
