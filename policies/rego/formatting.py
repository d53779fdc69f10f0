"""`sprintf`, as Go writes it."""

import math
import re
from decimal import Decimal

from gatewright.policies.rego.values import Number, Set, string

_VERB = re.compile(r"%(\.[0-9]{1,2}f|.?)", re.DOTALL)
_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', (f"\\{letter}" for letter in 'abfnrtv"\\'), strict=True))


def sprintf(template: object, values: object) -> str:
    if type(values) is not list:
        raise ValueError("it needs an array")
    left = values[::-1]

    def fill(verb: re.Match[str]) -> str:
        if verb[1] != "%" and not left:
            raise ValueError("it has too few values")
        return "%" if verb[1] == "%" else _formatted(verb[1], left.pop())

    text = _VERB.sub(fill, string(template))
    if left:
        raise ValueError("it has too many values")
    return text


def _formatted(verb: str, value: object) -> str:
    """Go does not fail on a value that its verb does not suit. It writes a complaint in its place."""
    if verb not in ("s", "v", "q", "d") and not verb.endswith("f"):
        raise ValueError("it takes only %s, %q, %v, %d, %f and the like of %.2f")
    if not isinstance(value, Number):
        kind, text = "string", value if isinstance(value, str) else _term(value)
        if verb in ("s", "v", "q"):
            return _quoted(text) if verb == "q" else text
    elif value.lstrip("-").isdecimal():
        kind, text = "int" if -(2**63) <= int(value) < 2**63 else "big.Int", str(int(value))
        if verb in ("d", "v") or (verb, kind) == ("s", "big.Int"):
            return text
    else:
        kind, text = "float64", _shortest(float(value))
        if verb == "v" or verb.endswith("f"):
            return text if verb == "v" else format(float(value), verb)
    if verb == "q":
        raise ValueError("its %q takes no number")
    if verb.startswith(".") and kind != "big.Int":  # the precision applies to the complaint, too
        digits = int(verb[1:-1])
        text = text[:digits] if kind == "string" else text.zfill(digits + text.startswith("-"))
    return f"%!{verb[-1]}({kind}={text})"


def _shortest(number: float) -> str:
    if not math.isfinite(number):
        raise ValueError("a number is too large")
    if number == 0 or 1e-4 <= abs(number) < 1e6:
        return repr(number).removesuffix(".0")
    digits, _, exponent = format(Decimal(repr(number)).normalize(), "e").partition("e")
    return f"{digits}e{int(exponent):+03d}"


def _term(value: object) -> str:
    match value:
        case Number():
            return str(value)
        case str():
            return _quoted(value)
        case Set():
            return "{" + ", ".join(map(_term, sorted(value, key=_rank))) + "}" if value else "set()"
        case list():
            return f"[{', '.join(map(_term, value))}]"
        case dict():
            return "{" + ", ".join(f"{_quoted(key)}: {_term(value[key])}" for key in sorted(value)) + "}"
    return "null" if value is None else str(value).lower()


def _rank(member: object) -> tuple[int, Decimal | str]:
    return (0, Decimal(member)) if isinstance(member, Number) else (1, string(member))


def _quoted(text: str) -> str:
    """As Go quotes it."""
    return '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else _code(ord(c))) for c in text) + '"'


def _code(point: int) -> str:
    return f"\\x{point:02x}" if point < 0x80 else f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"
