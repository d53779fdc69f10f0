"""An issuer's public keys: found by discovery or given, cached, and read again as they rotate."""

import asyncio
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import jwt

from gatewright.errors import UsageError
from gatewright.gateway.system import diagnostics
from gatewright.gateway.system.listening import is_loopback

FRESH_SECONDS = 300
USABLE_SECONDS = 24 * 3600  # while the issuer is down
RETRY_SECONDS = 10
FETCH_SECONDS = 5
MAX_DOCUMENT_BYTES = 1 << 20
MAX_KEYS = 100
MIN_RSA_LENGTH = 2048

# Asymmetric only: with a shared secret, whoever can check a token can forge one.
_RSA = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512")
ALGORITHMS = (*_RSA, "ES256", "ES384", "ES512", "EdDSA")

_FAULTS = (OSError, ValueError, RecursionError, httpx2.HTTPError, httpx2.InvalidURL)


class IssuerKeys:
    def __init__(self, issuer: str, source: str | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._issuer, self._source, self._clock = issuer, source, clock
        self._keys: list[jwt.PyJWK] = []
        self._read_at = self._tried_at = -math.inf
        self._reading: asyncio.Task[None] | None = None
        try:
            if source is None or "://" in source:
                _require_tls(source or issuer)
            else:
                self._keys, self._read_at = self._read(), clock()
        except _FAULTS as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UsageError(f"cannot take the issuer's keys from {source or issuer}: {cause}") from None

    def current(self) -> list[jwt.PyJWK]:
        """The same list until the keys are read again. Never waits: old keys serve meanwhile."""
        if (age := self._clock() - self._read_at) > FRESH_SECONDS:
            self._start_reading()
        return self._keys if age <= USABLE_SECONDS else []

    async def matching(self, id: object, algorithm: str) -> list[jwt.PyJWK]:
        if not (found := self._matching(id, algorithm)):
            await self.read_again()
        return found or self._matching(id, algorithm)

    async def read_again(self) -> None:
        """Strangers can cause this, so all share one reading, and readings are `RETRY_SECONDS` apart."""
        self._start_reading()
        if self._reading:
            await asyncio.wait([self._reading], timeout=2 * FETCH_SECONDS)

    def _matching(self, id: object, algorithm: str) -> list[jwt.PyJWK]:
        return [key for key in self.current() if key.algorithm_name == algorithm and id in (None, key.key_id)]

    def _start_reading(self) -> None:
        if self._reading is None and self._clock() - self._tried_at >= RETRY_SECONDS:
            self._reading = asyncio.create_task(self._replace())

    async def _replace(self) -> None:
        try:
            self._keys = await asyncio.to_thread(self._read)
            self._read_at = self._clock()
        except _FAULTS as error:
            diagnostics.warn("cannot read the issuer's keys", issuer=self._issuer, error=error)
        finally:
            self._reading, self._tried_at = None, self._clock()

    def _read(self) -> list[jwt.PyJWK]:
        if self._source is None or "://" in self._source:
            document = _fetch(self._source or self._discover())
        else:
            document = _parsed(Path(self._source).expanduser().read_bytes())
        if not isinstance(listed := document.get("keys"), list):
            raise ValueError("it is not a JWKS, since it has no list of `keys`")
        if not (keys := [key for entry in listed[:MAX_KEYS] for key in _verifiers(entry)]):
            raise ValueError(
                f"it has no public signing key: RSA of {MIN_RSA_LENGTH} bits or more, EC or Ed25519"
            )
        return keys

    def _discover(self) -> str:
        """RFC 8414, then OpenID Connect, in the order that MCP gives its clients."""
        parts = urlsplit(self._issuer)
        root, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
        places = (
            f"{root}/.well-known/oauth-authorization-server{path}",
            f"{root}/.well-known/openid-configuration{path}",
            f"{root}{path}/.well-known/openid-configuration",
        )
        cause = "it publishes no `jwks_uri`"
        for place in dict.fromkeys(places):
            try:
                metadata = _fetch(place)
            except (httpx2.HTTPStatusError, ValueError):
                continue
            if metadata.get("issuer") != self._issuer:
                cause = f"it calls itself {metadata.get('issuer')!r}, and --jwt-issuer must be exactly that"
            elif isinstance(url := metadata.get("jwks_uri"), str):
                return url
        raise ValueError(cause)


def _verifiers(entry: Any) -> list[jwt.PyJWK]:
    """One for each algorithm that the key may be used with. An RSA key need not name one."""
    if not isinstance(entry, dict) or entry.get("use", "sig") != "sig" or "d" in entry:
        return []
    is_rsa = entry.get("kty") == "RSA"
    try:
        keys = [jwt.PyJWK(entry, name) for name in (_RSA if is_rsa and "alg" not in entry else [None])]
    except (jwt.PyJWTError, ValueError, TypeError, KeyError, NotImplementedError):
        return []
    return [
        k for k in keys if k.algorithm_name in ALGORITHMS and (not is_rsa or k.key.key_size >= MIN_RSA_LENGTH)
    ]


def _fetch(url: str) -> dict[str, Any]:
    is_local = _require_tls(url)
    data, deadline = bytearray(), time.monotonic() + FETCH_SECONDS
    headers = {"accept": "application/json", "accept-encoding": "identity"}
    with httpx2.stream(
        "GET", url, headers=headers, timeout=FETCH_SECONDS, trust_env=not is_local
    ) as response:
        for chunk in response.raise_for_status().iter_bytes():
            data += chunk
            if len(data) > MAX_DOCUMENT_BYTES or time.monotonic() > deadline:
                raise ValueError(f"{url} is too large or too slow")
    return _parsed(bytes(data))


def _parsed(data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(data)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _require_tls(url: str) -> bool:
    """Returns whether it is on this machine, where plain HTTP will do."""
    parts = urlsplit(url)
    is_local = is_loopback(parts.hostname or "")
    if not parts.hostname or parts.scheme not in (("https", "http") if is_local else ("https",)):
        raise ValueError("keys are fetched only from an https:// URL, or from loopback")
    return is_local
