"""Format 1 of a server's manifest, and how one is signed and verified."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from gatewright.audit import SigningKey
from gatewright.gateway.manifests import ManifestError, dsse

PAYLOAD_TYPE = "application/vnd.gatewright.manifest.v1+json"
MAX_BYTES = 16 << 20
SUFFIX = ".manifest.json"

_Name = Annotated[str, Meta(min_length=1, max_length=128)]
_Parsed = TypeVar("_Parsed")


class Tool(Struct, frozen=True):
    definition: dict[str, Any]  # as the server lists it
    effects: list[str]


class Manifest(Struct, frozen=True):
    server: _Name
    version: _Name
    signed_at: Annotated[int, Meta(ge=0, lt=1 << 53)]  # milliseconds since 1970; orders a server's manifests
    verdict: _Name
    tools: list[Tool]
    profile: str


class _Subject(Struct):
    server: _Name


class Signed(Struct, frozen=True):
    """A manifest whose signature has been verified."""

    manifest: Manifest
    key: str
    digest: str  # of the payload
    envelope: bytes

    def receipt_fields(self, event: str) -> dict[str, object]:
        return {
            "event": event,
            "server": self.manifest.server,
            "version": self.manifest.version,
            "signed_at": self.manifest.signed_at,
            "signer": self.key,
            "manifest": self.digest,
        }


def sign(manifest: Manifest, key: SigningKey) -> Signed:
    """Reads back what it signed, so that nothing is published that would be refused."""
    try:
        payload = msgspec.json.encode(manifest)
    except UnicodeError:
        raise ManifestError("a definition that is not valid Unicode cannot be signed") from None
    envelope = dsse.sign(PAYLOAD_TYPE, payload, key)
    return verify(envelope, manifest.server, [key.public.public_bytes_raw().hex()])


def verify(envelope: bytes, server: str, keys: Sequence[str]) -> Signed:
    """Raises `ManifestError` unless one of `keys` signed it for this server."""
    if len(envelope) > MAX_BYTES:
        raise ManifestError(f"it is larger than {MAX_BYTES >> 20} MiB")
    payload, key = dsse.verify(envelope, PAYLOAD_TYPE, keys)
    manifest = _parse(payload, Manifest)
    if manifest.server != server:
        raise ManifestError(f"it is for the server {manifest.server!r}, not {server!r}")
    if not all(isinstance(tool.definition.get("name"), str) for tool in manifest.tools):
        raise ManifestError("it has a tool with no name")
    return Signed(manifest, key, hashlib.sha256(payload).hexdigest(), envelope)


def claimed_server(envelope: bytes) -> str:
    """The server that it says it is for, before it is verified. Raises `ManifestError`."""
    return _parse(dsse.unverified_payload(envelope), _Subject).server


def read(path: Path) -> bytes:
    """Raises `ManifestError`."""
    if not os.path.isfile(path):  # opening a pipe would hang
        raise ManifestError("there is no such file")
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ManifestError(f"it cannot be read: {error.strerror}") from None


def _parse(payload: bytes, shape: type[_Parsed]) -> _Parsed:
    try:
        return msgspec.json.decode(payload, type=shape)
    except (ValueError, RecursionError):
        raise ManifestError("its payload is not a manifest") from None
