"""The builtins that opa leaves to the host. Each gives what opa gives, or raises `ValueError`."""

import functools
import hashlib
import ipaddress
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote_plus, unquote_to_bytes

import re2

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
MOST_MATCHES = 10_000
LONGEST_RESULT = 16 << 20

_VERB = re.compile(r"%(\.[0-9]{1,2}f|.?)", re.DOTALL)
_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', (f"\\{letter}" for letter in 'abfnrtv"\\'), strict=True))
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[][{}:]|[^][{}:,\s]+', re.DOTALL)
_QUIET = re2.Options()
_QUIET.log_errors = False


class Number(str):
    """A JSON number, as it was spelt."""


_read_scalar = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False).decode


class Set(list[object]):
    """Its members, in no order."""


def read_value(dump: bytes) -> object:
    """From opa's own notation, which is JSON with sets."""
    stack: list[list[object]] = [[]]
    keyed = [False]
    for token in _TOKEN.findall(dump.decode()):
        if token in ("[", "{"):
            stack.append([])
            keyed.append(False)
        elif token == ":":
            keyed[-1] = True
        elif token in ("]", "}"):
            items, has_keys = stack.pop(), keyed.pop()
            if token == "}" and (has_keys or not items):
                stack[-1].append(dict(zip(map(_text, items[::2]), items[1::2], strict=True)))
            else:
                stack[-1].append(items if token == "]" else Set(items))
        else:
            stack[-1].append(Set() if token == "set()" else _read_scalar(token))
    return stack[0][0]


def _text(value: object) -> str:
    if type(value) is not str:
        raise ValueError("it needs a string")
    return value


def _sprintf(template: object, values: object) -> str:
    if type(values) is not list:
        raise ValueError("it needs an array")
    left = values[::-1]

    def fill(verb: re.Match[str]) -> str:
        if verb[1] != "%" and not left:
            raise ValueError("it has too few values")
        return "%" if verb[1] == "%" else _formatted(verb[1], left.pop())

    text = _VERB.sub(fill, _text(template))
    if left:
        raise ValueError("it has too many values")
    return text


def _formatted(verb: str, value: object) -> str:
    if not isinstance(value, Number):
        text = value if isinstance(value, str) else _term(value)
        if verb in ("s", "v", "q"):
            return _quoted(text) if verb == "q" else text
    elif value.lstrip("-").isdecimal():
        if verb in ("d", "v"):
            return str(int(value))
    elif verb.endswith("f"):
        return format(float(value), verb)
    elif verb == "v" and 1e-4 <= abs(float(value)) < 1e6:  # beyond these, Go writes an exponent
        return repr(float(value)).removesuffix(".0")
    raise ValueError("it takes %s and %q for what is no number, %d for an integer, %f for a fraction, and %v")


def _term(value: object) -> str:
    match value:
        case Number():
            return str(value)
        case str():
            return _quoted(value)
        case Set():
            return "{" + ", ".join(map(_term, sorted(map(_text, value)))) + "}" if value else "set()"
        case list():
            return f"[{', '.join(map(_term, value))}]"
        case dict():
            return "{" + ", ".join(f"{_quoted(key)}: {_term(value[key])}" for key in sorted(value)) + "}"
    return "null" if value is None else str(value).lower()


def _quoted(text: str) -> str:
    """As Go quotes it."""
    return '"' + "".join(_ESCAPES.get(c) or (c if c.isprintable() else _code(ord(c))) for c in text) + '"'


def _code(point: int) -> str:
    return f"\\x{point:02x}" if point < 0x80 else f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"


def _spans(pattern: object, data: bytes) -> Iterator[tuple[int, int]]:
    """Libraries differ about empty matches, so they are refused."""
    try:
        matches = re2.compile(_text(pattern).encode(), _QUIET).finditer(data)
    except re2.error:
        raise ValueError("its pattern is not a regular expression") from None
    for count, match in enumerate(matches):
        if count == MOST_MATCHES or match.start() == match.end():
            raise ValueError(f"its pattern matches the empty string, or more than {MOST_MATCHES:,} times")
        yield match.span()


def _split(pattern: object, text: object) -> list[str]:
    data = _text(text).encode()
    edges = [0, *(edge for span in _spans(pattern, data) for edge in span), len(data)]
    return [data[start:end].decode() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _replace(text: object, pattern: object, replacement: object) -> str:
    if "$" in (between := _text(replacement)):
        raise ValueError("its replacement may not hold $")
    if len(pieces := _split(pattern, text)) * len(between) > LONGEST_RESULT:
        raise ValueError("its result is too long")
    return between.join(pieces)


def _find_n(pattern: object, text: object, most: object) -> list[str]:
    if not isinstance(most, Number) or not re.fullmatch(r"-?[0-9]{1,18}", most):
        raise ValueError("it needs an integer")
    data = _text(text).encode()
    found = [data[start:end].decode() for start, end in _spans(pattern, data)]
    return found if int(most) < 0 else found[: int(most)]


def _any_match(test: Callable[[str, tuple[str, ...]], bool], *operands: object) -> bool:
    texts, ends = (tuple(map(_text, o if isinstance(o, list) else [o])) for o in operands)
    return any(test(text, ends) for text in texts)


def _decode_query(text: object) -> str:
    if re.search(r"%(?![0-9A-Fa-f]{2})", _text(text)):
        raise ValueError("a % starts no escape")
    return unquote_to_bytes(_text(text).replace("+", " ")).decode()


def _range(text: object, *, may_be_address: bool = False) -> tuple[int, int, int]:
    """The version of IP, and the first and last address."""
    if not re.fullmatch(r"[0-9A-Fa-f:.]+(/[0-9]+)" + "?" * may_be_address, _text(text)):
        raise ValueError("it needs an address or a range of them")
    try:
        network = ipaddress.ip_network(_text(text), strict=False)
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


HOST: dict[str, Callable[..., Any]] = {
    "sprintf": _sprintf,
    "regex.split": _split,
    "regex.replace": _replace,
    "regex.find_n": _find_n,
    "strings.count": lambda text, part: _text(text).count(_text(part)),
    "strings.any_prefix_match": functools.partial(_any_match, str.startswith),
    "strings.any_suffix_match": functools.partial(_any_match, str.endswith),
    "net.cidr_contains": _cidr_contains,
    "net.cidr_intersects": _cidr_intersects,
    "urlquery.encode": lambda text: quote_plus(_text(text)),
    "urlquery.decode": _decode_query,
    "hex.encode": lambda text: _text(text).encode().hex(),
    "crypto.sha256": lambda text: hashlib.sha256(_text(text).encode()).hexdigest(),
}
