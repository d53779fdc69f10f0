"""Decodes and encodes JSON within limits, in a form that every parser reads alike."""

import json
import math
import re
from typing import Any, NoReturn

import msgspec

from gatewright.errors import GatewrightError

Object = dict[str, Any]

_decode_quickly = msgspec.json.Decoder().decode
_encode_quickly = msgspec.json.Encoder().encode
_encode_ascii = json.JSONEncoder(separators=(",", ":")).encode
_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_SPACE = re.compile(r"[ \t\r\n]*")
_UNICODE_LINE_BREAKS = {character.encode(): b"\\u%04x" % ord(character) for character in "\x85\u2028\u2029"}
_TOO_DEEP = "it is nested too deeply"

MAX_VALUES = 1_000_000
"""Three bytes of JSON can make an object of seventy, so a limit on bytes is none on memory."""
_PIECE_BYTES = 1 << 20


class Unreadable(GatewrightError, ValueError):
    """The bytes are not JSON, or are past a limit."""


def decode(data: bytes, max_depth: int) -> tuple[Any, bool]:
    """Returns the value, and whether any object repeats a key (the last is kept). Raises `Unreadable`."""
    if len(data) > MAX_VALUES:
        _limit_values(data)
    try:
        value = _decode_quickly(data)
        repeats = False
        # msgspec drops a repeated key silently, but the dropped member takes a colon with it.
        # Only an escaped colon, which comes back plain, could make up the count.
        lost_a_colon = _encode_quickly(value).count(b":") != data.count(b":")
        needs_stdlib = lost_a_colon or _ESCAPED_COLON.search(data)
    except (msgspec.DecodeError, ValueError, RecursionError):
        needs_stdlib = True
    if needs_stdlib:
        value, repeats = _decode_with_stdlib(data)
    could_be_deep = len(data) > 2 * max_depth and data.count(b"{") + data.count(b"[") > max_depth
    if could_be_deep and _depth(value) > max_depth:
        raise Unreadable(f"{_TOO_DEEP} (the limit is {max_depth} levels)")
    return value, repeats


def encode(value: object) -> bytes:
    """Encodes as pure ASCII, so that lone surrogates survive and nothing looks like a line break."""
    return _encode_ascii(value).encode()


def on_one_line(data: bytes) -> bytes:
    """The same valid JSON, without anything that some reader would take for the end of a line.

    Python's text mode and Node's readline end a line at a bare CR, and so would find a second
    message inside one that was judged as a whole.
    """
    data = data.replace(b"\r", b" ").replace(b"\n", b" ")
    if not data.isascii():
        for raw, escaped in _UNICODE_LINE_BREAKS.items():
            data = data.replace(raw, escaped)
    return data


def split_array(data: bytes, max_members: int) -> list[bytes]:
    """The members of an array as they were written, so that each can be checked by itself."""
    _limit_values(data)
    members: list[bytes] = []
    skip = json.JSONDecoder().raw_decode
    try:
        text = data.decode()
        at = 0
        while not members or text.startswith(",", at):
            if len(members) == max_members:
                raise ValueError(f"more than {max_members} members")
            start = _after_space(text, at + 1)
            end = skip(text, start)[1]
            members.append(text[start:end].encode())
            at = _after_space(text, end)
        if text[at:] != "]":
            raise ValueError("no closing bracket at the end")
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"it is not a valid batch ({error})") from None
    return members


def split_object(data: bytes) -> dict[str, bytes]:
    """The values of an object that `decode` has passed, as they were written."""
    members: dict[str, bytes] = {}
    read = json.JSONDecoder().raw_decode
    text = data.decode()
    at = _after_space(text, text.index("{") + 1)
    while text.startswith('"', at):
        key, at = read(text, at)
        start = _after_space(text, text.index(":", at) + 1)
        end = read(text, start)[1]
        members[key] = text[start:end].encode()
        at = _after_space(text, _after_space(text, end) + 1)  # past the comma or the brace
    return members


def objects_in(value: Any) -> list[Object]:
    """Every object at any depth."""
    objects = []
    items = [value]
    for item in items:
        if type(item) is dict:
            objects.append(item)
            items.extend(item.values())
        elif type(item) is list:
            items.extend(item)
    return objects


def _limit_values(data: bytes) -> None:
    """Raises `Unreadable` past `MAX_VALUES`, without building any.

    Each value but the first follows a comma or a bracket outside strings.
    """
    if sum(map(data.count, b",[{")) <= MAX_VALUES:
        return
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    count = 0
    in_string = 0
    for start in range(0, len(unescaped), _PIECE_BYTES):
        parts = unescaped[start : start + _PIECE_BYTES].split(b'"')
        outside_strings = b"".join(parts[in_string::2])
        count += sum(map(outside_strings.count, b",[{"))
        in_string = (in_string + len(parts) - 1) % 2
        if count > MAX_VALUES:
            raise Unreadable(f"it holds more than {MAX_VALUES:,} values")


def _depth(value: Any) -> int:
    depth = 0
    items = [value]
    while level := [item for item in items if type(item) is dict or type(item) is list]:
        depth += 1
        items = [child for item in level for child in (item.values() if type(item) is dict else item)]
    return depth


def _decode_with_stdlib(data: bytes) -> tuple[Any, bool]:
    """Decodes more slowly than msgspec, but sees repeated keys and accepts lone surrogates."""
    repeats = False

    def build(pairs: list[tuple[str, Any]]) -> Object:
        nonlocal repeats
        built = dict(pairs)
        repeats = repeats or len(built) < len(pairs)
        return built

    try:
        value = json.loads(
            data.decode(), object_pairs_hook=build, parse_float=_finite, parse_constant=_reject
        )
    except RecursionError:
        raise Unreadable(_TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(f"it is not valid JSON ({error})") from None
    return value, repeats


def _finite(text: str) -> float:
    if math.isinf(number := float(text)):
        raise ValueError("a number is out of range")
    return number


def _reject(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number")


def _after_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    if space:
        return space.end()
    return at
