"""A rewriting of a text that remembers where each part came from."""

import bisect
import re
from collections.abc import Callable

from msgspec import Struct

Span = tuple[int, int]


class View(Struct, frozen=True):
    text: str
    source: "View | None" = None
    edits: tuple[tuple[int, int, int, int], ...] = ()  # start and end here, then start and end in `source`

    def rewrite(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> "View":
        edits = []
        shift = 0

        def note(match: re.Match[str]) -> str:
            nonlocal shift
            new, (start, end) = replace(match), match.span()
            if len(new) != end - start:
                edits.append((start + shift, start + shift + len(new), start, end))
                shift += len(new) - (end - start)
            return new

        text = pattern.sub(note, self.text)
        return self if text == self.text else View(text, self, tuple(edits))

    def decoded(self, span: Span, text: str) -> "View":
        """A view of `span` alone, which reads as `text`."""
        return View(text, self, ((0, len(text), *span),))

    def origin(self, span: Span) -> Span:
        """Where `span` lies in the text that all of this began with."""
        if self.source is None:
            return span
        return self.source.origin((self._origin(span[0])[0], self._origin(span[1] - 1)[1]))

    def _origin(self, index: int) -> Span:
        before = bisect.bisect_right(self.edits, index, key=lambda edit: edit[0])
        if before:
            _, end, old_start, old_end = self.edits[before - 1]
            if index < end:
                return old_start, old_end
            index += old_end - end
        return index, index + 1
