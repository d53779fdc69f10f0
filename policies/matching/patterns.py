"""Tries many regular expressions in one pass, in linear time."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import re2

from gatewright.policies.call import UndecidableError

Tag = TypeVar("Tag")

MANY_FLOATING = 64

_ANY_FOLDER = "(?:/.*)?"
_FLOATING = re.compile(rf"(?:\.\*|{re.escape(_ANY_FOLDER)})([^?*+{{|][^|]*)")  # as `*x` and `**/x` begin

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.dot_nl = True
_OPTIONS.max_mem = 128 << 20  # a ceiling: states are built as they are needed


class Patterns(Generic[Tag]):
    """Says which of its patterns match the whole of a text, by their tags."""

    def __init__(self, tagged: Iterable[tuple[str, Tag]]) -> None:
        tags: dict[str, list[Tag]] = {}
        for pattern, tag in tagged:
            tags.setdefault(pattern, []).append(tag)
        self._all = tags
        # Each pattern that may start anywhere stays alive at every character. Searched for by their ends,
        # they share one start, and a text that was never seen costs no more than with a few.
        ends = {pattern: end[1] + r"\z" for pattern in tags if (end := _FLOATING.fullmatch(pattern))}
        if len(ends) < MANY_FLOATING:
            ends = {}
        self._floating = [tags[pattern] for pattern in ends]
        self._search = searcher(list(ends.values())) if ends else None
        self._needs_slash = any(pattern.startswith(_ANY_FOLDER) for pattern in ends)
        self._others = _matcher({pattern: each for pattern, each in tags.items() if pattern not in ends})

    def __bool__(self) -> bool:
        return bool(self._all)

    def match(self, text: str) -> list[Tag]:
        if self._search is None:
            return self._others(text)
        if self._needs_slash and not text.startswith("/"):
            return self._together(text)
        found = self._search(text)
        if found is None:
            return self._together(text)
        return self._others(text) + [tag for index in found for tag in self._floating[index]]

    @functools.cached_property
    def _together(self) -> Callable[[str], list[Tag]]:
        return _matcher(self._all)


def _matcher(tags: dict[str, list[Tag]]) -> Callable[[str], list[Tag]]:
    together = re2.Set.FullMatchSet(_OPTIONS)
    by_index = [*tags.values(), []]
    for pattern in (*tags, r"\C*"):  # RE2 reports running out of memory as no match at all
        together.Add(encode_for_regex(pattern))
    together.Compile()

    def match(text: str) -> list[Tag]:
        indexes = together.Match(encode_for_regex(text))
        if not indexes:
            raise UndecidableError("the policy's patterns are too many to match")
        return [tag for index in indexes for tag in by_index[index]]

    return match


def searcher(patterns: Sequence[str]) -> Callable[[str], list[int] | None]:
    """Says which of the patterns occur in a text, by their places, or None if they are too much for RE2."""
    together = re2.Set.SearchSet(_OPTIONS)
    try:
        for pattern in (*patterns, ""):  # the last always occurs, unless RE2 runs out of memory
            together.Add(encode_for_regex(pattern))
        together.Compile()
    except re2.error:
        return lambda _: None

    def search(text: str) -> list[int] | None:
        found = together.Match(encode_for_regex(text))
        return [index for index in found if index < len(patterns)] if found else None

    return search


def compile_regex(pattern: str) -> Any:
    try:
        return re2.compile(encode_for_regex(pattern), _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(f"{pattern!r} is not an RE2 regular expression: {cause}") from None


def encode_for_regex(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # half a surrogate pair, or a file name that is not UTF-8
        return re.sub(r"[\ud800-\udfff]", "\ufffd", text).encode()


def literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
