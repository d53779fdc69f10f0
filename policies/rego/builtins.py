"""The builtins that opa leaves to the host. Each gives what opa gives, or raises `ValueError`."""

import functools
import hashlib
import ipaddress
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote_plus, unquote_to_bytes

import re2

from gatewright.policies.rego import quantities
from gatewright.policies.rego.formatting import sprintf
from gatewright.policies.rego.values import Number, string

NONDETERMINISTIC = (
    "time.now_ns",
    "rand.",
    "uuid.rfc4122",
    "http.send",
    "net.lookup_ip_addr",
    "opa.runtime",
    "io.jwt.decode_verify",
    "io.jwt.encode_sign",
)
MAX_MATCHES = 10_000
MAX_RESULT_LENGTH = 16 << 20

_QUIET = re2.Options()
_QUIET.log_errors = False


def _spans(pattern: object, data: bytes) -> Iterator[tuple[int, int]]:
    """Libraries differ about empty matches, so they are refused."""
    try:
        matches = re2.compile(string(pattern).encode(), _QUIET).finditer(data)
    except re2.error:
        raise ValueError("its pattern is not a regular expression") from None
    for count, match in enumerate(matches):
        if count == MAX_MATCHES or match.start() == match.end():
            raise ValueError(f"its pattern matches the empty string, or more than {MAX_MATCHES:,} times")
        yield match.span()


def _split(pattern: object, text: object) -> list[str]:
    data = string(text).encode()
    edges = [0, *(edge for span in _spans(pattern, data) for edge in span), len(data)]
    return [data[start:end].decode() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _replace(text: object, pattern: object, replacement: object) -> str:
    if "$" in (between := string(replacement)):
        raise ValueError("its replacement may not hold $")
    if len(pieces := _split(pattern, text)) * len(between) > MAX_RESULT_LENGTH:
        raise ValueError("its result is too long")
    return between.join(pieces)


def _find_n(pattern: object, text: object, most: object) -> list[str]:
    if not isinstance(most, Number) or not re.fullmatch(r"-?[0-9]{1,18}", most):
        raise ValueError("it needs an integer")
    data = string(text).encode()
    found = [data[start:end].decode() for start, end in _spans(pattern, data)]
    return found if int(most) < 0 else found[: int(most)]


def _any_match(test: Callable[[str, tuple[str, ...]], bool], *operands: object) -> bool:
    texts, ends = (tuple(map(string, o if isinstance(o, list) else [o])) for o in operands)
    return any(test(text, ends) for text in texts)


def _decode_query(text: object) -> str:
    if re.search(r"%(?![0-9A-Fa-f]{2})", string(text)):
        raise ValueError("a % starts no escape")
    return unquote_to_bytes(string(text).replace("+", " ")).decode()


def _range(text: object, *, may_be_address: bool = False) -> tuple[int, int, int]:
    """The version of IP, and the first and last address."""
    if not re.fullmatch(r"[0-9A-Fa-f:.]+(/[0-9]+)" + "?" * may_be_address, string(text)):
        raise ValueError("it needs an address or a range of them")
    try:
        network = ipaddress.ip_network(string(text), strict=False)
    except ValueError:
        raise ValueError("it needs an address or a range of them") from None
    first, last = int(network.network_address), int(network.broadcast_address)
    if first >> 32 == 0xFFFF:
        return 4, first & 0xFFFFFFFF, last & 0xFFFFFFFF
    return network.version, first, last


def _cidr_contains(outer: object, inner: object) -> bool:
    (version, first, last), (other, start, end) = _range(outer), _range(inner, may_be_address=True)
    return version == other and first <= start and end <= last


def _cidr_intersects(one: object, another: object) -> bool:
    (version, first, last), (other, start, end) = _range(one), _range(another)
    return version == other and first <= end and start <= last


def _cidr_is_valid(text: object) -> bool:
    try:
        return bool(_range(text))
    except ValueError:
        return False


def _indexes(text: object, part: object) -> list[int]:
    if not string(part):
        raise ValueError("it cannot search for an empty string")
    return [match.start() for match in re.finditer(f"(?={re.escape(string(part))})", string(text))]


def _decode_hex(text: object) -> str:
    if not re.fullmatch(r"(?:[0-9A-Fa-f]{2})*+", string(text)):
        raise ValueError("it needs pairs of hexadecimal digits")
    return bytes.fromhex(string(text)).decode()


def _digest(algorithm: str, text: object) -> str:
    return hashlib.new(algorithm, string(text).encode(), usedforsecurity=False).hexdigest()


HOST: dict[str, Callable[..., Any]] = {
    "sprintf": sprintf,
    "regex.split": _split,
    "regex.replace": _replace,
    "regex.find_n": _find_n,
    "strings.count": lambda text, part: string(text).count(string(part)),
    "strings.any_prefix_match": functools.partial(_any_match, str.startswith),
    "strings.any_suffix_match": functools.partial(_any_match, str.endswith),
    "net.cidr_contains": _cidr_contains,
    "net.cidr_intersects": _cidr_intersects,
    "urlquery.encode": lambda text: quote_plus(string(text)),
    "urlquery.decode": _decode_query,
    "hex.encode": lambda text: string(text).encode().hex(),
    "hex.decode": _decode_hex,
    "indexof_n": _indexes,
    "net.cidr_is_valid": _cidr_is_valid,
    "semver.compare": quantities.compare_versions,
    "semver.is_valid": quantities.is_version,
    "time.parse_duration_ns": quantities.duration,
    "time.parse_rfc3339_ns": quantities.instant,
    "units.parse_bytes": quantities.size,
    "trace": lambda note: string(note) is not None,
    **{f"crypto.{name}": functools.partial(_digest, name) for name in ("md5", "sha1", "sha256")},
}
