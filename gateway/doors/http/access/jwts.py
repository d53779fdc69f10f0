"""Verifies JWTs: the signature, the issuer, the audience and the expiry."""

import hashlib
import time
from collections.abc import Collection
from typing import Any

import jwt
from msgspec import Struct

from gatewright.gateway.doors.http.access.issuer_keys import ALGORITHMS, RETRY_SECONDS, IssuerKeys
from gatewright.gateway.doors.http.access.refusal import BadTokenError, RefusedError
from gatewright.policies import Session, flatten_claims

PREFIX = "jwt:"  # a stored token's principal has no colon, so neither can be taken for the other
MAX_JWT_LENGTH = 16 << 10
MAX_SUBJECT_LENGTH = 255
LEEWAY_SECONDS = 30
MAX_CACHED_TOKENS = 2048

_REASONS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is not valid yet",
    jwt.InvalidIssuerError: "it is from another issuer",
    jwt.MissingRequiredClaimError: "it needs `iss`, `sub`, `aud` and `exp`",
}


class _Verified(Struct, frozen=True):
    caller: Session
    audiences: frozenset[str]
    expires: float
    key: jwt.PyJWK


class JwtVerifier:
    def __init__(self, issuer: str, keys: IssuerKeys) -> None:
        self._issuer = issuer
        self._keys = keys
        self._verified: dict[bytes, _Verified] = {}

    async def caller(self, token: bytes, audiences: Collection[str]) -> Session:
        """Returns the caller that `token` names, or raises `BadTokenError`.

        A signature is checked once, and again whenever the keys have been read again.
        """
        digest = hashlib.sha256(token).digest()
        known = self._verified.get(digest)
        if known is None or known.key not in self._keys.current():
            known = await self._verify(token)
            if len(self._verified) >= MAX_CACHED_TOKENS:
                del self._verified[next(iter(self._verified))]
            self._verified[digest] = known
        if time.time() >= known.expires:
            raise BadTokenError("it has expired")
        if known.audiences.isdisjoint(audiences):
            raise BadTokenError("it is meant for another audience")
        return known.caller

    async def _verify(self, token: bytes) -> _Verified:
        if len(token) > MAX_JWT_LENGTH:
            raise BadTokenError(f"it is longer than {MAX_JWT_LENGTH:,} bytes")
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in ALGORITHMS:
                raise BadTokenError("it is not signed with an asymmetric algorithm")
            for key in await self._keys.matching(header.get("kid"), header["alg"]):
                payload = self._payload(token, key)
                if payload:
                    return _verified(payload, key)
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise BadTokenError(_REASONS.get(type(error), "it is malformed")) from None
        if not self._keys.current():
            wait = (b"retry-after", b"%d" % RETRY_SECONDS)
            raise RefusedError(503, "the issuer's keys cannot be read now.", wait)
        raise BadTokenError("none of the issuer's keys signed it")

    def _payload(self, token: bytes, key: jwt.PyJWK) -> dict[str, Any] | None:
        """The token's claims, or None if `key` did not sign it."""
        try:
            return jwt.decode(
                token,
                key,
                algorithms=[key.algorithm_name],
                issuer=self._issuer,
                leeway=LEEWAY_SECONDS,
                # The audience depends on the path, so `caller` checks it for each request.
                options={"require": ["iss", "sub", "aud", "exp"], "verify_aud": False},
            )
        except jwt.InvalidSignatureError:
            return None


def _verified(payload: dict[str, Any], key: jwt.PyJWK) -> _Verified:
    subject = payload["sub"]
    audience = payload["aud"]
    if not 0 < len(subject) <= MAX_SUBJECT_LENGTH or not subject.isprintable():
        raise BadTokenError(f"its `sub` must be 1 to {MAX_SUBJECT_LENGTH} printable characters")
    try:
        caller = Session(PREFIX + subject, claims=flatten_claims(payload))
    except ValueError as error:
        raise BadTokenError(str(error)) from None
    if not isinstance(audience, list):
        audience = [audience]
    return _Verified(caller, frozenset(audience), float(payload["exp"]) + LEEWAY_SECONDS, key)
