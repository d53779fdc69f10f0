"""Flattens the claims of a caller's token into the `name=value` strings that `claim` matches."""

import json
import re
from collections.abc import Iterator, Mapping

PRINCIPAL = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.@+-]{0,127}")
MAX_CLAIMS = 512
MAX_CHARACTERS = 32 << 10
MAX_DEPTH = 8

# These differ from one token to the next, and say nothing of the caller.
_VOLATILE = frozenset(
    {"exp", "iat", "nbf", "jti", "auth_time", "nonce", "at_hash", "c_hash", "s_hash", "sid", "session_state"}
    | {"uti", "aio", "rh", "origin_jti", "event_id"}
)
_SPACE_SEPARATED = ("scope", "scp")


def flatten_claims(payload: Mapping[str, object]) -> frozenset[str]:
    """Raises `ValueError` past the bounds: a claim that was dropped might be the one that a rule denies."""
    claims: set[str] = set()
    size = 0
    for name, value in payload.items():
        if name in _SPACE_SEPARATED and isinstance(value, str):
            value = value.split()
        for claim in () if name in _VOLATILE else _claims(_escaped(name), value, MAX_DEPTH):
            claims.add(claim.encode(errors="backslashreplace").decode())
            size += len(claim)
            if len(claims) > MAX_CLAIMS or size > MAX_CHARACTERS:
                raise ValueError(f"it has over {MAX_CLAIMS} claims, or {MAX_CHARACTERS:,} characters of them")
    return frozenset(claims)


def checked_claims(claim: str) -> str:
    """A claim as a person wrote it. Raises `ValueError`."""
    name, equals, _ = claim.partition("=")
    if not (name and equals and claim.isprintable()) or name != name.strip():
        raise ValueError(f"a claim is name=value, such as groups=admin, not {claim!r}")
    return claim


def _claims(name: str, value: object, depth: int) -> Iterator[str]:
    if not depth:
        raise ValueError(f"its claims are nested more than {MAX_DEPTH} deep")
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _claims(f"{name}.{_escaped(key)}", member, depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from _claims(name, item, depth - 1)
    elif value is not None:
        yield f"{name}={value if isinstance(value, str) else json.dumps(value)}"


def _escaped(name: str) -> str:
    """So that the first `=` always ends the name."""
    return name.replace("=", "%3D")
