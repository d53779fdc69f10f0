"""Finds the signed manifest that is in force for a server, and says which definitions it covers."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from gatewright.audit import Log
from gatewright.gateway.gate.definitions import canonical
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.manifests import ManifestError, manifest
from gatewright.gateway.manifests.manifest import Signed
from gatewright.gateway.manifests.store import ManifestStore, OlderError
from gatewright.gateway.system import diagnostics
from gatewright.policies import Signers


class Coverage(Struct, frozen=True):
    """What is signed for a server at one moment."""

    required: bool
    fault: str  # why a definition that is not covered is held
    digests: dict[str, str] = {}  # by tool
    manifest: str = ""  # its digest

    def covers(self, tool: str, digests: Sequence[str]) -> bool:
        return [*digests] == [self.digests.get(tool)]


class SignedTools:
    def __init__(self, home: Path, log: Log, server: str) -> None:
        self._log = log
        self._server = server
        self._store = ManifestStore(home, server)
        self._inputs: object = None  # from which `_coverage` was worked out
        self._coverage: Coverage | None = None
        self._signed: set[tuple[str, str, str]] = set()  # each key, tool and digest that has been in force

    def coverage(self, signers: Signers) -> Coverage | None:
        """None if no manifest is required, and there is none. It reads files only when they have changed."""
        offered = self._offered(signers)
        try:
            inputs = (signers, _stamp(offered), self._store.names())
            if inputs != self._inputs:
                self._coverage = self._read(signers, offered)
                self._inputs = inputs
        except ManifestError as error:
            if self._inputs != (signers, str(error)):
                diagnostics.warn("the accepted manifests cannot be used", server=self._server, cause=error)
            self._inputs = (signers, str(error))
            self._coverage = Coverage(signers.required, "unsigned")
        return self._coverage

    def was_signed(self, signers: Signers, tool: str, digest: str) -> bool:
        """Whether a key that is still trusted covered it. A server keeps running while its update arrives."""
        return any((key, tool, digest) in self._signed for key in signers.keys)

    def _offered(self, signers: Signers) -> Path | None:
        path = signers.manifest
        if path and os.path.isdir(path):
            path /= self._server + manifest.SUFFIX
        return path if path and os.path.lexists(path) else None

    def _read(self, signers: Signers, offered: Path | None) -> Coverage | None:
        fault = "altered"
        if offered:
            try:
                self._store.accept(manifest.read(offered), signers.keys, self._log)
            except ManifestError as error:
                diagnostics.warn("refused a manifest", server=self._server, file=str(offered), cause=error)
                fault = "older" if isinstance(error, OlderError) else "unsigned"
        latest = self._store.latest(signers.keys)
        if latest:
            return Coverage(signers.required, fault, self._digests(latest), latest.digest)
        if offered or signers.required:
            return Coverage(signers.required, "unsigned")
        return None

    def _digests(self, signed: Signed) -> dict[str, str]:
        digests = {
            mask_name(tool.definition["name"]): canonical(tool.definition, self._log.digest).digest
            for tool in signed.manifest.tools
        }
        self._signed.update((signed.key, tool, digest) for tool, digest in digests.items())
        return digests


def _stamp(path: Path | None) -> object:
    """Differs once the file does."""
    if path:
        with suppress(OSError):
            status = path.stat()
            return path, status.st_ino, status.st_size, status.st_ctime_ns
    return path
