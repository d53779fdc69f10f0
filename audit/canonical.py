"""RFC 8785 canonical JSON, through msgspec wherever that gives the same bytes."""

import json
from enum import StrEnum
from typing import Any

import msgspec

# Well inside Python's recursion limit, so that whatever one process can write, another can verify.
MAX_DEPTH = 256
_MAX_INTEGER = 2**53 - 1

_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_GAP = msgspec.Raw(b"\0")  # JSON text never holds a bare NUL


def encode(value: object) -> bytes:
    """The canonical form of `value`. Raises ValueError unless it is I-JSON."""
    return _encode_sorted(value) if _is_plain(value) else _encode_slowly(value)


def encode_around(members: dict[str, object], name: str) -> tuple[bytes, bytes]:
    """The canonical text of an object, cut where the value of one more member would go.

    `name` is ASCII, and sorts after one of `members` and before another.
    """
    if _is_plain(members):
        before, _, after = _encode_sorted({**members, name: _GAP}).partition(b"\0")
        return before, after
    before = _encode_slowly({key: value for key, value in members.items() if key < name})
    after = _encode_slowly({key: value for key, value in members.items() if key > name})
    return b'%b,"%b":' % (before[:-1], name.encode()), b"," + after[1:]


def decode(text: bytes) -> Any:
    """The value that `text` is the canonical form of. Raises ValueError if it is any other text."""
    value = msgspec.json.decode(text)
    if not _is_plain(value):
        value = json.loads(text, parse_int=_read_integer)
    if encode(value) != text:
        raise ValueError("it is not in the canonical form of RFC 8785")
    return value


def _read_integer(digits: str) -> int | float:
    # RFC 8785 writes the float 1e20 without a point or an exponent.
    number = int(digits)
    return number if abs(number) <= _MAX_INTEGER else float(digits)


def _encode_slowly(value: Any) -> bytes:
    import rfc8785

    return rfc8785.dumps(value)


def _is_plain(value: object) -> bool:
    """Whether msgspec writes `value` as RFC 8785 does.

    The two differ on floats that are whole or take an exponent, on integers past 2**53, on the order of
    keys outside ASCII, and on types that are not JSON, which msgspec converts.
    """
    keys: list[str] = []
    plain = _are_plain((value,), keys, 0)
    try:
        return plain and "".join(keys).isascii()
    except TypeError:
        return False


def _are_plain(values: Any, keys: list[str], depth: int) -> bool:
    """Applies `_is_plain` to each value, and gathers their keys for the caller to check.

    Apart from their keys, which it gathers. The walk never stops early, as it also checks the depth.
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
        elif kind is dict:
            keys += value
            plain &= _are_plain(value.values(), keys, depth + 1)
        elif kind is list or kind is tuple:
            plain &= _are_plain(value, keys, depth + 1)
        elif kind is float:
            plain &= 1e-4 <= abs(value) < 1e15 and not value.is_integer()
        elif isinstance(value, (dict, list, tuple)):
            _are_plain(value.values() if isinstance(value, dict) else value, keys, depth + 1)
            plain = False
        else:
            plain &= value is None or kind is bool or isinstance(value, StrEnum)
    return plain
