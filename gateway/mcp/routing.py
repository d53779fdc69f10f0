"""Reads and changes the address of a message that has already been checked, and leaves the rest as it is."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct

from gatewright.gateway.mcp.messages import Id, as_id
from gatewright.gateway.mcp.strict_json import encode, split_object


class Address(Struct, frozen=True):
    """As much of a message as says where it goes. A reply has no method."""

    id: Id | None = None
    method: str | None = None
    params: Any = None
    error: Any = None

    @property
    def code(self) -> int | None:
        """None unless it is an error."""
        if self.error is None:
            return None
        return code if type(code := member(self.error, "code")) is int else 0

    def named(self, *path: str) -> Id | None:
        """The id or token at this place in its parameters."""
        return as_id(member(self.params, *path))


class _Result(Struct):
    isError: Any = None


class _Reply(Struct):
    result: _Result


_decode_reply = msgspec.json.Decoder(_Reply).decode
_decode_address = msgspec.json.Decoder(Address).decode
_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode


def address(data: bytes) -> Address:
    try:
        return _decode_address(data)
    except ValueError:  # half a surrogate pair
        members = json.loads(data)
        return Address(*(members.get(name) for name in Address.__struct_fields__))


def is_tool_error(reply: bytes) -> bool:
    try:
        return _decode_reply(reply).result.isError is True
    except ValueError:
        return False


def member(value: object, *path: str) -> Any:
    """What is at `path` in nested objects, or None."""
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return value


def replaced(data: bytes, path: Sequence[str], value: object) -> bytes:
    """With another value at `path`, whose parent must exist. Others keep their bytes: none is rounded.

    Only for what the strict parser has passed, since this would hide a repeated key from it.
    """
    if not path:
        return encode(value)
    key, rest = path[0], path[1:]
    try:
        members = _decode_members(data)
    except ValueError:  # half a surrogate pair
        members = {name: Raw(item) for name, item in split_object(data).items()}
    members[key] = Raw(replaced(bytes(members.get(key, b"")), rest, value))
    if all(map(str.isascii, members)):
        return msgspec.json.encode(members)
    # msgspec would write out a line break that a key had escaped.
    return b"{%s}" % b",".join(b"%s:%s" % (encode(name), bytes(item)) for name, item in members.items())
