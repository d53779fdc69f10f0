"""Fetches and caches a JWT issuer's public keys (its JWKS), and follows their rotation."""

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

_READ_ERRORS = (OSError, ValueError, RecursionError, httpx2.HTTPError, httpx2.InvalidURL)


class IssuerKeys:
    """The key cache. `source` is a URL or a file, or None to find the keys by discovery."""

    def __init__(self, issuer: str, source: str | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._issuer = issuer
        self._source = source
        self._clock = clock
        self._keys: list[jwt.PyJWK] = []
        self._read_at = -math.inf
        self._tried_at = -math.inf
        self._reading: asyncio.Task[None] | None = None
        try:
            if source is None or "://" in source:
                _require_tls(source or issuer)
            else:
                self._keys = self._read()
                self._read_at = clock()
        except _READ_ERRORS as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UsageError(f"cannot take the issuer's keys from {source or issuer}: {cause}") from None

    def current(self) -> list[jwt.PyJWK]:
        """Returns the cached keys without waiting, and starts a refresh if they are stale."""
        age = self._clock() - self._read_at
        if age > FRESH_SECONDS:
            self._start_reading()
        if age <= USABLE_SECONDS:
            return self._keys
        return []

    async def matching(self, id: object, algorithm: str) -> list[jwt.PyJWK]:
        """The keys for a token's `kid` and `alg`. If none is cached, the keys are read again first."""
        found = self._matching(id, algorithm)
        if found:
            return found
        await self.read_again()
        return self._matching(id, algorithm)

    async def read_again(self) -> None:
        """Waits for a refresh.

        Unauthenticated requests can cause this, so all share one, and refreshes are `RETRY_SECONDS` apart.
        """
        self._start_reading()
        if self._reading:
            await asyncio.wait([self._reading], timeout=2 * FETCH_SECONDS)

    def _matching(self, id: object, algorithm: str) -> list[jwt.PyJWK]:
        return [key for key in self.current() if key.algorithm_name == algorithm and id in (None, key.key_id)]

    def _start_reading(self) -> None:
        if self._reading is None and self._clock() - self._tried_at >= RETRY_SECONDS:
            self._reading = asyncio.create_task(self._refresh())

    async def _refresh(self) -> None:
        try:
            self._keys = await asyncio.to_thread(self._read)
            self._read_at = self._clock()
        except _READ_ERRORS as error:
            diagnostics.warn("cannot read the issuer's keys", issuer=self._issuer, error=error)
        finally:
            self._reading = None
            self._tried_at = self._clock()

    def _read(self) -> list[jwt.PyJWK]:
        if self._source is None or "://" in self._source:
            document = _fetch(self._source or self._discover())
        else:
            document = _parse_object(Path(self._source).expanduser().read_bytes())
        listed = document.get("keys")
        if not isinstance(listed, list):
            raise ValueError("it is not a JWKS, since it has no list of `keys`")
        keys = [key for entry in listed[:MAX_KEYS] for key in _verification_keys(entry)]
        if not keys:
            raise ValueError(
                f"it has no public signing key: RSA of {MIN_RSA_LENGTH} bits or more, EC or Ed25519"
            )
        return keys

    def _discover(self) -> str:
        """Finds the JWKS URL by RFC 8414, then by OpenID Connect, in the order that MCP specifies."""
        parts = urlsplit(self._issuer)
        root = f"{parts.scheme}://{parts.netloc}"
        path = parts.path.rstrip("/")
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


def _verification_keys(entry: Any) -> list[jwt.PyJWK]:
    """One key for each algorithm that a JWKS entry may be used with. An RSA entry need not name one."""
    if not isinstance(entry, dict) or entry.get("use", "sig") != "sig" or "d" in entry:
        return []
    is_rsa = entry.get("kty") == "RSA"
    algorithms: tuple[str | None, ...] = (None,)  # PyJWT then takes it from the key
    if is_rsa and "alg" not in entry:
        algorithms = _RSA
    try:
        keys = [jwt.PyJWK(entry, algorithm) for algorithm in algorithms]
    except (jwt.PyJWTError, ValueError, TypeError, KeyError, NotImplementedError):
        return []
    keys = [key for key in keys if key.algorithm_name in ALGORITHMS]
    if is_rsa:
        return [key for key in keys if key.key.key_size >= MIN_RSA_LENGTH]
    return keys


def _fetch(url: str) -> dict[str, Any]:
    is_local = _require_tls(url)
    data = bytearray()
    deadline = time.monotonic() + FETCH_SECONDS
    headers = {"accept": "application/json", "accept-encoding": "identity"}
    with httpx2.stream(
        "GET", url, headers=headers, timeout=FETCH_SECONDS, trust_env=not is_local
    ) as response:
        for chunk in response.raise_for_status().iter_bytes():
            data += chunk
            if len(data) > MAX_DOCUMENT_BYTES or time.monotonic() > deadline:
                raise ValueError(f"{url} is too large or too slow")
    return _parse_object(bytes(data))


def _parse_object(data: bytes) -> dict[str, Any]:
    try:
        document = json.loads(data)
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    return document


def _require_tls(url: str) -> bool:
    """Raises `ValueError` unless `url` is HTTPS or on loopback. Returns whether it is on loopback."""
    parts = urlsplit(url)
    is_local = is_loopback(parts.hostname or "")
    has_safe_scheme = parts.scheme == "https" or (is_local and parts.scheme == "http")
    if not parts.hostname or not has_safe_scheme:
        raise ValueError("keys are fetched only from an https:// URL, or from loopback")
    return is_local
