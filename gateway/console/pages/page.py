"""The type of what a page gives its template, and the parsing of its query parameters."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException

from gatewright.gateway.console.positions import Position, read_position

Asked = Mapping[str, str]  # the members of the query, and of the path
Values = dict[str, object]


def number(asked: Asked, name: str) -> int | None:
    if not (text := asked.get(name)):
        return None
    if not (text.isascii() and text.isdecimal() and len(text) <= 16):
        raise HTTPException(400, f"`{name}` takes a whole number of up to 16 digits.")
    return int(text)


def place(asked: Asked, name: str) -> Position | None:
    if not (text := asked.get(name)):
        return None
    if not (found := read_position(text)):
        raise HTTPException(400, f"`{name}` takes a seq of up to 16 digits; in a fleet, as LOG-SEQ.")
    return found
