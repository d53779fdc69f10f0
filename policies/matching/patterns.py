"""Many regular expressions tried in one pass, in linear time."""

import re
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import re2

from policies.call import UndecidableError

Tag = TypeVar("Tag")

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.dot_nl = True
_OPTIONS.max_mem = 128 << 20  # a ceiling: states are built as they are needed


class Patterns(Generic[Tag]):
    """Says which of its patterns match the whole of a text, by their tags."""

    def __init__(self, tagged: Iterable[tuple[str, Tag]]) -> None:
        tags: dict[str, list[Tag]] = {r"\C*": []}  # RE2 reports running out of memory as no match at all
        for pattern, tag in tagged:
            tags.setdefault(pattern, []).append(tag)
        self._tags = list(tags.values())
        self._set = re2.Set.FullMatchSet(_OPTIONS)
        for pattern in tags:
            self._set.Add(encode(pattern))
        self._set.Compile()

    def __bool__(self) -> bool:
        return any(self._tags)

    def match(self, text: str) -> list[Tag]:
        indexes = self._set.Match(encode(text))
        if not indexes:
            raise UndecidableError("the policy's patterns are too many to match")
        return [tag for index in indexes for tag in self._tags[index]]


def compile_regex(pattern: str) -> Any:
    try:
        return re2.compile(encode(pattern), _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"{pattern!r} is not an RE2 regular expression: {cause}") from None


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # half a surrogate pair, or a file name that is not UTF-8
        return re.sub(r"[\ud800-\udfff]", "\ufffd", text).encode()


def literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
