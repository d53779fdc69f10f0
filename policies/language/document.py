"""YAML as a tree that remembers its lines.

Scalars stay text until the language asks for a type, so `no` and `on` are never booleans by accident.
"""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from gatewright.policies.language.slips import slip_in
from gatewright.policies.language.sources import PolicyError

if TYPE_CHECKING:
    import yaml  # slow to import, and a hook finds its trees in the cache

MAX_DEPTH = 32

Scalar = str | Decimal | bool | None
Word = TypeVar("Word", bound=str)

_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?")
_CONSTANTS = {"true": True, "false": False, "null": None}


class Node(Struct):
    value: "str | list[Node] | dict[str, Node]"
    path: Path
    line: int
    plain: bool = False  # a scalar written without quotes
    key_line: int = 0

    @property
    def where(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, message: str) -> PolicyError:
        return PolicyError(f"{self.where}: {message}")

    def text(self, what: str) -> str:
        text = self.prose(what)
        if self.plain and (slip := slip_in(text)):
            raise self.error(f"{what} {slip}")
        return text

    def prose(self, what: str) -> str:
        """Text for people to read, in which any punctuation may stand."""
        if not isinstance(self.value, str):
            raise self.error(
                f"{what} must be text, not a list or a mapping. If it is text, put it in quotes."
            )
        if not self.value.strip():
            raise self.error(f"{what} is empty")
        return self.value

    def choice(self, what: str, choices: Collection[Word]) -> Word:
        word = self.text(what)
        for choice in choices:
            if choice == word.lower():
                return choice
        raise self.error(f"unknown {what} {word!r}. {did_you_mean(word, choices)}")

    def scalar(self, what: str) -> Scalar:
        """The value as JSON would type it."""
        if self.value == "" and not self.plain:
            return ""
        word = self.text(what)
        if self.plain and _NUMBER.fullmatch(word):
            return Decimal(word)
        return _CONSTANTS.get(word.lower(), word) if self.plain else word

    def items(self) -> "list[Node]":
        """A list, where one item may stand without its brackets."""
        return self.value if isinstance(self.value, list) else [] if self.is_blank() else [self]

    def some(self, what: str) -> "list[Node]":
        if not (items := self.items()):
            raise self.error(f"{what} is empty, so it would match nothing. Give a value, or leave it out.")
        return items

    def mapping(self, what: str, keys: Collection[str] | None = None) -> "dict[str, Node]":
        """A mapping. Where its `keys` are fixed, they may be written in either letter case."""
        if self.is_blank():
            return {}
        if isinstance(self.value, str) and self.plain and (slip := slip_in(self.value)):
            raise self.error(f"{what} {slip}")
        if not isinstance(self.value, dict):
            raise self.error(f"{what} must be a mapping of keys to values, such as {{key: value}}")
        if keys is None:
            return self.value
        found: dict[str, Node] = {}
        for key, node in self.value.items():
            where = f"{node.path}:{node.key_line}"
            if key.lower() not in keys:
                raise PolicyError(f"{where}: unknown key {key!r} in {what}. {did_you_mean(key, keys)}")
            if found.setdefault(key.lower(), node) is not node:
                raise PolicyError(f"{where}: the key {key!r} is repeated in another letter case")
        return found

    def check_version(self, what: str) -> None:
        """Before the keys are checked, since a later version may have others."""
        for key, node in self.value.items() if isinstance(self.value, dict) else ():
            if key.lower() == "version" and (version := node.text("version")) not in ("1", "1.0"):
                raise node.error(
                    f"this Gatewright reads {what} of version 1, not {version!r}. Upgrade it, or write 1."
                )

    def is_blank(self) -> bool:
        return self.plain and self.value in ("", "null")


def did_you_mean(word: str, choices: Collection[str]) -> str:
    import difflib

    if ":" in word and word.partition(":")[0] in choices:
        return "Put a space after the colon."
    if close := difflib.get_close_matches(word.lower(), list(choices), n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(list(choices)[:20])}." if choices else "None is defined."


def parse_yaml(text: str, path: Path) -> Node:
    import yaml

    try:
        events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        builder = _Builder(events, path)
        roots = [builder.node(next(events)) for e in events if isinstance(e, yaml.DocumentStartEvent)]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except (yaml.YAMLError, UnicodeError) as error:
        control = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        problem = str(error).splitlines()[0]
        raise PolicyError(f"{path}:{line}: not valid YAML: {problem}. Remove that character.") from None
    roots = [root for root in roots if not root.is_blank()]
    if len(roots) > 1:
        raise roots[1].error("a second YAML document starts here. Remove the `---` above it.")
    return roots[0] if roots else Node({}, path, 1)


class _Builder:
    def __init__(self, events: "Iterator[yaml.Event]", path: Path) -> None:
        self._events, self._path = events, path
        self._anchors: dict[str | None, Node] = {}

    def node(self, event: "yaml.Event", depth: int = 0) -> Node:
        import yaml

        assert isinstance(event, yaml.NodeEvent)
        node = Node("", self._path, event.start_mark.line + 1 if event.start_mark else 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise node.error(f"*{event.anchor} names no anchor. If it is a pattern, put it in quotes.")
            anchored = self._anchors[event.anchor]
            return Node(anchored.value, self._path, node.line, anchored.plain)
        if depth > MAX_DEPTH:
            raise node.error(f"nested more than {MAX_DEPTH} levels deep")
        if tag := getattr(event, "tag", None):
            raise node.error(f"YAML tags such as {tag} are not supported. If it is text, put it in quotes.")
        if isinstance(event, yaml.ScalarEvent):
            node.value, node.plain = event.value, not event.style
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = list(self._children(depth))
        else:
            node.value = self._pairs(self._children(depth))
        self._anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        import yaml

        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)

    @staticmethod
    def _pairs(children: Iterator[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        for key, value in zip(children, children, strict=True):
            name, value.key_line = key.text("a key"), key.line
            if (first := own.setdefault(name, value)) is not value:
                raise key.error(
                    f"the key {name!r} is repeated (first on line {first.key_line}). Merge the two."
                )
        for merged in own.pop("<<").items() if "<<" in own else []:
            own = {**merged.mapping("what << merges"), **own}
        return own


def _syntax_error(error: "yaml.MarkedYAMLError", text: str, path: Path) -> PolicyError:
    lines = text.rstrip("\n").split("\n")
    number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    if "\t" in lines[number]:
        hint = "Indent with spaces, not tabs."
    elif any("\xa0" in line for line in lines[max(number - 1, 0) : number + 1]):
        hint = "Replace the no-break space on this line, or the one above, with a plain space."
    elif re.search("[\u2018\u2019\u201c\u201d]", lines[number]):
        hint = "Replace the curly quotes with straight ones."
    elif lines[number].lstrip().startswith("//"):
        hint = "Start a comment with #."
    elif lines[number].startswith("```"):
        hint = "Remove the ``` lines."
    elif "alias" in (error.context or "") or re.search(r"\$\S*\[", lines[number]):
        hint = "Put quotes around a pattern that starts with * and a selector that holds [ ]."
    else:
        hint = "Check the brackets, quotes and indentation."
    problem = " ".join(filter(None, [error.problem, error.context]))
    return PolicyError(f"{path}:{number + 1}: not valid YAML: {problem}. {hint}")
