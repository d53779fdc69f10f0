"""JSON5, and so JSON with comments too, read into a tree that knows where each value was written.

The JSON5 libraries give values only, or write the whole file again in their own style.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from gatewright.gateway.install.clients.errors import FileError

MAX_DEPTH = 100

GAP = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
STRING = re.compile(r""""(?:[^"\\\r\n]++|\\\r\n|\\.)*+"|'(?:[^'\\\r\n]++|\\\r\n|\\.)*+'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"} | dict.fromkeys(
    ("\n", "\r", "\r\n", "\u2028", "\u2029"), ""
)
_NAME = re.compile(r"(?!\d)[\w$]+")
_NUMBER = re.compile(
    r"[+-]?(?:0[xX][0-9a-fA-F]+|Infinity|NaN|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
)
_WORDS = {"true": True, "false": False, "null": None}
_NAN = float("nan")  # always this one, so that two readings of a file compare equal


@dataclass(slots=True)
class Node:
    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    key: "Node | None" = None  # of an object's member
    comma: int | None = None  # where the comma after it is

    @property
    def head(self) -> int:
        return (self.key or self).start

    def member(self, name: str) -> "Node | None":
        return next((child for child in self.children if child.key and child.key.value == name), None)


def parse(text: str) -> Node:
    reader = _Reader(text)
    root = reader.value(0)
    if reader.peek():
        raise reader.fault("there is more text after the end")
    return root


def line_at(text: str, offset: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:offset])) + 1


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def peek(self) -> str:
        """The next character that is neither space nor comment."""
        self._take(GAP)
        return self._text[self._at : self._at + 1]

    def fault(self, why: str) -> FileError:
        return FileError(why, line_at(self._text, self._at))

    def value(self, depth: int) -> Node:
        first, start = self.peek(), self._at
        if first in ("{", "["):
            return self._container(Node({} if first == "{" else [], start, start), depth + 1)
        if first in ('"', "'"):
            return self._string()
        if number := self._take(_NUMBER):
            return Node(_number(number), start, self._at)
        if (word := self._take(_NAME)) in _WORDS:
            return Node(_WORDS[word], start, self._at)
        self._at = start
        raise self._expected("a value")

    def _container(self, node: Node, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise self.fault(f"values are nested more than {MAX_DEPTH} deep")
        closer = "}" if isinstance(node.value, dict) else "]"
        self._at += 1
        while self.peek() != closer:
            key = self._key(node.value) if closer == "}" else None
            child = self.value(depth)
            child.key = key
            node.children.append(child)
            if key:
                node.value[key.value] = child.value
            else:
                node.value.append(child.value)
            if (following := self.peek()) == ",":
                child.comma = self._at
                self._at += 1
            elif following != closer:
                raise self._expected(f"a comma or {closer}")
        node.end = self._at = self._at + 1
        return node

    def _key(self, earlier: dict[str, Any]) -> Node:
        first, start = self.peek(), self._at
        if first in ('"', "'"):
            key = self._string()
        elif name := self._take(_NAME):
            key = Node(name, start, self._at)
        else:
            raise self._expected("a key or }")
        if key.value in earlier:
            raise self.fault(f"the key {key.value!r} is repeated. Keep one")
        if self.peek() != ":":
            raise self._expected("a colon")
        self._at += 1
        return key

    def _string(self) -> Node:
        start = self._at
        if not (literal := self._take(STRING)):
            raise self.fault("a string is not closed")
        value = literal[1:-1]
        if "\\" in value:
            halves = _ESCAPE.sub(self._unescape, value).encode("utf-16-le", "surrogatepass")
            value = halves.decode("utf-16-le", "surrogatepass")
        return Node(value, start, self._at)

    def _unescape(self, found: re.Match[str]) -> str:
        if digits := found[1] or found[2]:
            return chr(int(digits, 16))
        # JSON5 would drop the backslash of C:\Users, and so name another file.
        if found[3].isalnum() and found[3] not in _ESCAPES:
            raise self.fault(f"{found[0]} is not an escape. Write a backslash twice")
        return _ESCAPES.get(found[3], found[3])

    def _take(self, pattern: re.Pattern[str]) -> str:
        if not (found := pattern.match(self._text, self._at)):
            return ""
        self._at = found.end()
        return found[0]

    def _expected(self, what: str) -> FileError:
        found = self.peek()
        return self.fault(f"expected {what}, but found {repr(found) if found else 'the end of the file'}")


def _number(text: str) -> int | float:
    try:
        return int(text, 0)
    except ValueError:
        return _NAN if text.endswith("NaN") else float(text)
