"""RFC 8785 canonical JSON, through msgspec wherever that gives the same bytes."""

import json
from enum import StrEnum
from typing import Any

import msgspec

# Well inside Python's recursion limit, so that whatever one process can write, another can verify.
MAX_DEPTH = 256
_MAX_INTEGER = 2**53 - 1

_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def encode(value: object) -> bytes:
    """The canonical form of `value`. Raises ValueError unless it is I-JSON."""
    if _is_plain([value]):
        return _encode_sorted(value)

    import rfc8785

    anything: Any = value
    return rfc8785.dumps(anything)


def is_canonical(text: bytes, value: object) -> bool:
    """Whether `text`, which parses to `value`, is written in canonical form."""
    try:
        if not _is_plain([value]):
            # RFC 8785 writes 1e20 without a point or an exponent, and that parses back as an integer.
            value = json.loads(text, parse_int=float)
        return encode(value) == text
    except ValueError:
        return False


def _is_plain(values: Any, depth: int = 0) -> bool:
    """Whether msgspec writes all of `values` as RFC 8785 does.

    The two differ on floats, on integers past 2**53, on the order of keys outside ASCII, and on types
    that are not JSON, which msgspec converts. The walk never stops early, as it also checks the depth.
    """
    if depth > MAX_DEPTH:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels")
    plain = True
    for value in values:
        kind = type(value)
        if kind is str:
            continue
        if kind is int:
            plain &= -_MAX_INTEGER <= value <= _MAX_INTEGER
        elif isinstance(value, dict):
            plain &= _is_plain(value.values(), depth + 1) and kind is dict and _has_ascii_keys(value)
        elif isinstance(value, (list, tuple)):
            plain &= _is_plain(value, depth + 1) and (kind is list or kind is tuple)
        else:
            plain &= value is None or kind is bool or isinstance(value, StrEnum)
    return plain


def _has_ascii_keys(mapping: dict[Any, Any]) -> bool:
    try:
        return "".join(mapping).isascii()
    except TypeError:
        return False
