"""Private keys, whole or cut short, however their lines are escaped, quoted or numbered."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.rules import spans
from gatewright.detectors.secrets.values import looks_random

_MARKER = r"-{4,5} ?(?:BEGIN|END) [A-Z0-9 ]{1,40}-{4,5}"
_LINE = r"(?:[A-Za-z0-9+/]|\\/){16,}+=*"
_LAST_LINE = r"""(?:\\++[nr]|[\r\n])++[ \t]*+[A-Za-z0-9+/=]++(?![ \t]*+\w)"""

_HEADERS = 256  # characters of Proc-Type, Version or Comment that may come before the body
_MARGIN = 48  # characters of indent, quotes or line number between two lines
_MAX_KEY_LENGTH = 32_768  # a footer further off than this belongs to something else


class PemKeys:
    cue = "PRIVATE KEY(?: BLOCK)? ?----"

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        markers = chain(spans(_MARKER, data), [(len(text), len(text))])
        for (start, body), (limit, after) in pairwise(markers):
            header = text[start:body]
            if "BEGIN" in header and "PRIVATE KEY" in header and (end := _body_end(text, body, limit)):
                whole = "END" in text[limit:after] and limit - body <= _MAX_KEY_LENGTH
                yield Finding("secret", "private-key", start, after if whole else end)


class PuttyKeys:
    cue = "Private-Lines: "

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        pattern = rf"{self.cue}[0-9]+(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{{4,}})+(?:-MAC: [0-9a-f]+)?"
        for start, end in spans(pattern, data):
            yield Finding("secret", "private-key", start, end)


def _body_end(text: str, start: int, limit: int) -> int | None:
    """Where the base64 after a header ends. Code that only names the header has none."""
    end = None
    for line in re.compile(_LINE).finditer(text, start, limit):
        if line.start() > (end + _MARGIN if end else start + _HEADERS):
            break
        if end or len(line[0]) >= 60 or looks_random(line[0]):
            end = line.end()
    if end and (last := re.compile(_LAST_LINE).match(text, end, limit)):
        return last.end()
    return end
