"""What a rule is, and the single pass that picks the rules worth running on a text."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Protocol

import re2

from gatewright.detectors.finding import Finding

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.encoding = re2.Options.Encoding.LATIN1


class Rule(Protocol):
    @property
    def cue(self) -> str:
        """A short RE2 pattern that every text with a finding contains."""

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        """Yields this rule's findings.

        `data` is `text` with one byte for each character, so the two share their indexes.
        """


class Rules:
    """Runs the rules whose cues a text holds, which one RE2 pass finds."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._cues = re2.Set.SearchSet(_OPTIONS)
        for rule in rules:
            self._cues.Add(rule.cue.encode())
        self._always = self._cues.Add(b"^")  # RE2 reports running out of memory as no match at all
        self._cues.Compile()

    def scan(self, text: str) -> list[Finding]:
        # Given a str, RE2 would encode it again for every search, and fail on half a surrogate pair.
        data = text.encode("ascii", "replace")
        cued = self._cues.Match(data) or range(len(self._rules))
        if cued == [self._always]:
            return []
        findings: list[Finding] = []
        for index in sorted(cued):
            if index != self._always:
                findings += self._rules[index].scan(text, data)
        return findings


def spans(pattern: str, data: bytes, group: int = 0) -> Iterator[tuple[int, int]]:
    return (match.span(group) for match in compiled(pattern).finditer(data))


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _OPTIONS)
