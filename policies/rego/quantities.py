"""The builtins that read versions, durations, times and sizes."""

import re
from datetime import UTC, datetime
from fractions import Fraction

from gatewright.policies.rego.values import string

_NUMBER = r"(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})"
_WORDS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = re.compile(
    rf"v?([0-9]{{1,18}})\.([0-9]{{1,18}})\.([0-9]{{1,18}})(?:-({_WORDS})?)?(?:\+(?:{_WORDS})?)?"
)
_SECOND = 10**9
_SPANS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": _SECOND}
_SPANS |= {unit: seconds * _SECOND for unit, seconds in (("m", 60), ("h", 3600), ("d", 86400))}
_SPANS |= {"w": 7 * _SPANS["d"], "y": 365 * _SPANS["d"]}
_SPAN = re.compile(rf"({_NUMBER})({'|'.join(_SPANS)})")
_INSTANT = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII
)
_SIZE = re.compile(rf"([+-]?{_NUMBER}(?:e[+-]?[0-9]{{1,2}})?)(?:([kmgtpe])(i?)b?)?")


def is_version(text: object) -> bool:
    return type(text) is str and _VERSION.fullmatch(text) is not None


def compare_versions(one: object, another: object) -> int:
    first, second = _precedence(one), _precedence(another)
    return (first > second) - (first < second)


def _precedence(text: object) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    """A release is above its candidates. Among those, numbers go by size, and below words."""
    if not (version := _VERSION.fullmatch(string(text))):
        raise ValueError("it needs a semantic version")
    words = version[4].split(".") if version[4] else []
    if any(re.fullmatch(r"0[0-9]+", word) for word in words):
        raise ValueError("a number in a version starts with 0")
    ranks = [(False, len(word), word) if word.isdecimal() else (True, 0, word) for word in words]
    return [int(part) for part in version.group(1, 2, 3)], not words, ranks


def duration(text: object) -> int:
    if not re.fullmatch(rf"[+-]?(?:0|(?:{_SPAN.pattern}){{1,20}})", spelt := string(text)):
        raise ValueError("it needs a duration such as 1h30m")
    total = sum(int(Fraction(count) * _SPANS[unit]) for count, unit in _SPAN.findall(spelt))
    return _nanoseconds(-total if spelt.startswith("-") else total)


def instant(text: object) -> int:
    parts = _INSTANT.fullmatch(string(text))
    try:
        time = datetime.fromisoformat(parts[1] + parts[3] if parts else "")
    except ValueError:
        raise ValueError("it needs a time such as 2024-02-29T12:30:00Z") from None
    seconds = int((time - datetime(1970, 1, 1, tzinfo=UTC)).total_seconds())
    fraction = parts[2] if parts and parts[2] else ""
    return _nanoseconds(seconds * _SECOND + int(fraction[:9].ljust(9, "0")))


def size(text: object) -> int:
    if not string(text).isascii() or not (parts := _SIZE.fullmatch(string(text).lower())):
        raise ValueError("it needs a size such as 10MB or 2GiB")
    power = "kmgtpe".index(parts[2]) + 1 if parts[2] else 0
    return int(Fraction(parts[1]) * (1024 if parts[3] else 1000) ** power)


def _nanoseconds(count: int) -> int:
    if not -(2**63) <= count < 2**63:
        raise ValueError("its result is past 64 bits of nanoseconds")
    return count
