"""Protobuf's wire format, for finding where a value lies in a file. Its library only gives copies."""

from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple

_VARINT = 0
_SIZED = 2
_FIXED_SIZES = {1: 8, 5: 4}


class Field(NamedTuple):
    number: int
    whole: slice
    value: slice


def fields(data: bytes | mmap, message: slice) -> Iterator[Field]:
    """Raises ValueError or LookupError if `data[message]` is not one."""
    at = message.start
    while at < message.stop:
        tag, start = varint(data, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            size = varint(data, start)[1] - start
        else:
            size, start = varint(data, start) if wire_type == _SIZED else (_FIXED_SIZES[wire_type], start)
        end = start + size
        if end > message.stop:
            raise ValueError("it is cut short")
        yield Field(number, slice(at, end), slice(start, end))
        at = end


def varint(data: bytes | mmap, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for end, shift in enumerate(range(0, 70, 7), at + 1):
        value |= (data[end - 1] & 0x7F) << shift
        if data[end - 1] < 0x80:
            return value, end
    raise ValueError("a number in it has no end")


def encoded(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _as_varint(number << 3 | _VARINT) + _as_varint(value)
    return _as_varint(number << 3 | _SIZED) + _as_varint(len(value)) + value


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _as_varint(value >> 7)
