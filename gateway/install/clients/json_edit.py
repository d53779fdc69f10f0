"""Edits JSON text to hold a new value, changing only what differs. Comments are kept."""

import json
import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any

from gatewright.gateway.install.clients.json_tree import GAP, STRING, Node, parse

_NEWLINE = re.compile(r"\r\n?|\n")
_STRING_OR_COMMENT = re.compile(rf"{STRING.pattern}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_REMARK = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*[^\r\n]*?\*/))++[ \t]*(?=[\r\n])")

# A child's index in the old container, or None if it is new; its key in an object; and its value.
_Wanted = tuple[int | None, str | None, Any]


def rewrite(text: str, value: dict[str, Any]) -> str:
    newline = found[0] if (found := _NEWLINE.search(text)) else "\n"
    if GAP.fullmatch(text):
        text += ("" if not text or text.endswith(newline) else newline) + "{}" + newline
    root = parse(text)
    return text[: root.start] + _Editor(text, newline).edited(root, value) + text[root.end :]


def comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]


@dataclass(frozen=True)
class _Item:
    """One child of a container, with what is written around it."""

    lead: str
    body: str
    before_comma: str = ""
    remark: str = ""  # a comment on the rest of its line


class _Editor:
    def __init__(self, text: str, newline: str) -> None:
        self._text, self._newline = text, newline
        self._step = found[1] if (found := re.search(r"[\r\n]([ \t]+)[\"'\w]", text)) else "  "

    def edited(self, node: Node, value: Any) -> str:
        if node.value == value:
            return self._text[node.start : node.end]
        if isinstance(value, dict) and isinstance(node.value, dict):
            return self._container(node, _members(node.value, value))
        if isinstance(value, list) and isinstance(node.value, list):
            return self._container(node, _elements(node.value, value))
        return self._kept(self._text[node.start : node.end], "") + self._written(value, "")

    def _container(self, node: Node, wanted: list[_Wanted]) -> str:
        opening, old, tail = self._take_apart(node)
        first, later = self._leads(node, old)
        if not old and _NEWLINE.match(first) and not _NEWLINE.search(tail):
            tail += self._newline + self._indent(node.start)
        staying = {index for index, _, _ in wanted}
        items, passed = list[_Item](), 0
        for index, key, value in wanted:
            lead = later if items else first
            if index is None:
                name = "" if key is None else f"{_dumps(key)}: "
                items.append(_Item(lead, name + self._written(value, later)))
                continue
            child, item = node.children[index], old[index]
            if item.lead.strip() or bool(items) == bool(index):
                lead = item.lead
            body = self._text[child.head : child.start] + self.edited(child, value)
            items.append(replace(item, lead=self._left_by(old[passed:index], later) + lead, body=body))
            passed = index + 1
        if not staying and not tail.strip():
            tail = ""
        tail = self._left_by(old[passed:], later) + tail
        trailing_comma = bool(old) and node.children[-1].comma is not None
        return self._join(opening, items, tail + self._text[node.end - 1], trailing_comma)

    def _take_apart(self, node: Node) -> tuple[str, list[_Item], str]:
        at = self._past_remark(node.start + 1)
        opening, items = self._text[node.start : at], []
        for child in node.children:
            comma, past = (child.end, child.end) if child.comma is None else (child.comma, child.comma + 1)
            cuts = (at, child.head), (child.head, child.end), (child.end, comma)
            at = self._past_remark(past)
            items.append(_Item(*(self._text[start:end] for start, end in (*cuts, (past, at)))))
        return opening, items, self._text[at : node.end - 1]

    def _past_remark(self, at: int) -> int:
        return found.end() if (found := _REMARK.match(self._text, at)) else at

    def _leads(self, node: Node, old: list[_Item]) -> tuple[str, str]:
        """The space before a new first child, and before a new later one."""
        if not old:
            own_line = self._newline + self._indent(node.start) + self._step
            return (own_line, own_line) if isinstance(node.value, dict) else ("", " ")
        first, last = (self._space_in(item.lead) for item in (old[0], old[-1]))
        return first, last if len(old) > 1 or _NEWLINE.match(last) else " "

    def _space_in(self, lead: str) -> str:
        *above, line = _NEWLINE.split(lead)
        return (self._newline if above else "") + line[: len(line) - len(line.lstrip())]

    def _indent(self, at: int) -> str:
        return self._space_in(self._text[self._text.rfind(self._newline[-1], 0, at) + 1 : at])

    def _left_by(self, removed: list[_Item], lead: str) -> str:
        around = [part for item in removed for part in (item.lead, item.body, item.before_comma, item.remark)]
        return "".join(self._kept(part, lead) for part in around)

    def _kept(self, text: str, lead: str) -> str:
        """Its comments. `_join` drops the line break after the last, if one follows anyway."""
        return "".join(f"{lead}{comment}\0" for comment in comments(text))

    def _join(self, opening: str, items: list[_Item], closing: str, trailing_comma: bool) -> str:
        pieces = [opening, "\0" * (len(opening) > 1)]
        for number, item in enumerate(items, 1):
            comma = "," * (number < len(items) or trailing_comma)
            pieces += [item.lead, item.body, item.before_comma, comma, item.remark, "\0" * bool(item.remark)]
        # NUL stands after a comment that needs its line to end. `Document` lets none into the text.
        return re.sub(r"\0(?=[\r\n])", "", "".join([*pieces, closing])).replace("\0", self._newline)

    def _written(self, value: Any, lead: str) -> str:
        """On one line, unless it holds an object and its neighbours have a line each."""
        nested = isinstance(value, dict) or (isinstance(value, list) and any(map(_is_table, value)))
        if not nested or not _NEWLINE.match(lead):
            return _dumps(value)
        return _dumps(value, self._step).replace("\n", lead)


def _is_table(value: object) -> bool:
    return isinstance(value, dict)


def _dumps(value: Any, indent: str | None = None) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return text.encode("utf-8", "backslashreplace").decode()  # half a surrogate pair must stay an escape


def _members(old: dict[str, Any], new: dict[str, Any]) -> list[_Wanted]:
    """Old keys keep their order, and a new one follows the key that it follows in `new`."""
    indexes = {key: index for index, key in enumerate(old)}
    keys = [key for key in old if key in new]
    for before, key in zip([None, *new], new, strict=False):
        if key not in old:
            keys.insert(0 if before is None else keys.index(before) + 1, key)
    return [(indexes.get(key), key, new[key]) for key in keys]


def _elements(old: list[Any], new: list[Any]) -> list[_Wanted]:
    return [(index, None, value) for index, value in zip(align(old, new), new, strict=True)]


def align(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each of `new`, the index of the old element that it stands for, or None."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    indexes: list[int | None] = []
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        count = new_end - new_start
        indexes += range(start, end) if end - start == count else [None] * count
    return indexes
