"""Keeps the manifests that a home has accepted for one server. Files are only added, so it needs no lock."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gatewright.audit import Log, publish
from gatewright.gateway.manifests import ManifestError, manifest
from gatewright.gateway.manifests.manifest import Signed

_NAME = re.compile(r"[0-9]{16}\.([0-9a-f]{64})\.json")  # when it was signed, and by which key


class OlderError(ManifestError):
    """A validly signed manifest that a later one has replaced."""


class ManifestStore:
    """Its methods raise `ManifestError`."""

    def __init__(self, home: Path, server: str) -> None:
        self._server = server
        self._folder = home / "manifests" / hashlib.sha256(server.encode(errors="replace")).hexdigest()[:32]

    def names(self) -> list[str]:
        """Those of its files, the latest first."""
        try:
            with suppress(FileNotFoundError):
                return sorted(filter(_NAME.fullmatch, os.listdir(self._folder)), reverse=True)
        except OSError as error:
            raise ManifestError(f"cannot read {self._folder}: {error.strerror}") from None
        return []

    def latest(self, keys: Sequence[str]) -> Signed | None:
        """What a key signed stops counting once the key is no longer trusted."""
        for name in self.names():
            if name.split(".")[1] in keys:
                path = self._folder / name
                try:
                    return manifest.verify(manifest.read(path), self._server, keys)
                except ManifestError as error:  # passing over it would let an older one back in
                    raise ManifestError(f"{path} is damaged: {error}. Delete it, and add it again") from None
        return None

    def accept(self, envelope: bytes, keys: Sequence[str], log: Log) -> Signed:
        """Verifies a manifest and keeps it, with a receipt if it is new."""
        offered = manifest.verify(envelope, self._server, keys)
        latest = self.latest(keys)
        if latest and latest.digest == offered.digest:
            return latest
        if latest and latest.manifest.signed_at >= offered.manifest.signed_at:
            raise OlderError(
                f"it is version {offered.manifest.version!r}, "
                f"and {latest.manifest.version!r}, which was signed later, has been accepted"
            )
        log.append("manifest", offered.receipt_fields("accept"))
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            publish(self._folder / f"{offered.manifest.signed_at:016}.{offered.key}.json", envelope)
        except OSError as error:
            raise ManifestError(f"cannot write in {self._folder}: {error.strerror}") from None
        return offered
