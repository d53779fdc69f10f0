"""A rewriting of a text that remembers where each part came from."""

import bisect
import re
from array import array
from collections.abc import Callable, Sequence

from msgspec import Struct

Span = tuple[int, int]


class TextView(Struct, frozen=True):
    text: str
    source: "TextView | None" = None
    # Four numbers each: start and end here, then in `source`. Flat, because there may be millions.
    edits: Sequence[int] = ()

    def rewrite(self, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str]) -> "TextView":
        edits = array("i")
        shift = 0

        def note(match: re.Match[str]) -> str:
            nonlocal shift
            new, (start, end) = replace(match), match.span()
            if len(new) != end - start:
                edits.extend((start + shift, start + shift + len(new), start, end))
                shift += len(new) - (end - start)
            return new

        text = pattern.sub(note, self.text)
        return self if text == self.text else TextView(text, self, edits)

    def decoded(self, span: Span, text: str) -> "TextView":
        """A view of `span` alone, which reads as `text`."""
        return TextView(text, self, (0, len(text), *span))

    def origin(self, span: Span) -> Span:
        """Where `span` lies in the text that all of this began with."""
        if self.source is None:
            return span
        return self.source.origin((self._origin(span[0])[0], self._origin(span[1] - 1)[1]))

    def _origin(self, index: int) -> Span:
        before = 4 * bisect.bisect_right(range(0, len(self.edits), 4), index, key=self.edits.__getitem__)
        if before:
            _, end, old_start, old_end = self.edits[before - 4 : before]
            if index < end:
                return old_start, old_end
            index += old_end - end
        return index, index + 1
