"""Sizes, durations and counts, as a profile spells them."""

import re
from collections.abc import Mapping
from decimal import Decimal

from gatewright.policies import Node

_BINARY = {"TiB": 1 << 40, "GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "B": 1}
_BYTES = {
    **{spelling.lower(): size for unit, size in _BINARY.items() for spelling in (unit, unit[:2], unit[0])},
    "kb": 10**3,
    "mb": 10**6,
    "gb": 10**9,
    "tb": 10**12,
}
_MILLISECONDS = {"ms": 1, "s": 1000, "": 1000, "m": 60_000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
_QUANTITY = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,6})?)\s?([a-z]*)")


def read_size(node: Node, what: str) -> int:
    # A small bare number was surely not meant as bytes.
    units = _BYTES | {"": 1} if re.fullmatch("[0-9]{7,}", node.text(what)) else _BYTES
    size = _read(node, what, units, "a size with its unit, such as 512MiB or 2GB")
    if not 1 << 20 <= size < 1 << 60:
        raise node.error(f"{what} must be at least 1MiB, and less than a million TiB")
    return size


def read_seconds(node: Node, what: str) -> float:
    return _read(node, what, _MILLISECONDS, "a time above zero, such as 500ms, 60s, 5m or 1h") / 1000


def read_count(node: Node, what: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,6}", text := node.text(what)):
        raise node.error(f"{what} is a whole number from 1 to 9999999, not {text!r}")
    return int(text)


def size_text(size: int) -> str:
    return next(f"{size // each}{unit}" for unit, each in _BINARY.items() if size % each == 0)


def seconds_text(seconds: float) -> str:
    milliseconds = round(seconds * 1000)
    return f"{milliseconds}ms" if milliseconds % 1000 else f"{milliseconds // 1000}s"


def _read(node: Node, what: str, units: Mapping[str, int], expected: str) -> int:
    found = _QUANTITY.fullmatch((text := node.text(what)).strip().lower())
    if not (found and found[2] in units and (amount := int(Decimal(found[1]) * units[found[2]]))):
        raise node.error(f"{what} is {expected}, not {text!r}")
    return amount
