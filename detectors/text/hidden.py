"""Text that a model reads and a person does not see."""

import re
from collections.abc import Iterator

from detectors.finding import Finding
from detectors.text.view import View

INVISIBLE = (
    "\x00-\x08\x0e-\x1f\x7f\xad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0100-\U000e01ef"
)
_TAGS = "[\U000e0000-\U000e007f]"
_SELECTORS = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f"
_ZERO_WIDTH = "[\u200b-\u200d\u2060-\u2064\ufeff]"

_DISGUISE = re.compile(
    rf"(?P<tags>{_TAGS}+)"
    rf"|(?P<selectors>{_SELECTORS}{{4,}})|\x1b\[[0-9;:?]{{0,32}}[@-~]|[{INVISIBLE}]"
)
_HIDING = re.compile(
    rf"{_FLAG}|(?P<tag_characters>{_TAGS}{{2,}})|(?P<variation_selectors>{_SELECTORS}{{8,}})"
    rf"|(?P<zero_width>(?:{_ZERO_WIDTH}[ -~]?){{16,}})|(?P<direction_override>\u202e[ -~]+)"
    r"|(?P<terminal_escape>\x1b\[(?:[0-9];){0,4}0?8m[^\x1b]*)"
)
_FROM_TAGS = {0xE0000 + code: chr(code) if 0x20 <= code < 0x7F else "" for code in range(0x80)}


def hidden_text(view: View) -> Iterator[Finding]:
    """Flags, joined emoji and the odd stray zero-width space are ordinary, and are not reported."""
    for match in _HIDING.finditer(view.text):
        if match.lastgroup:
            yield Finding("hidden", match.lastgroup.replace("_", "-"), *view.origin(match.span()))


def uncovered(view: View) -> View:
    """With smuggled text spelt out, and without invisible characters and terminal escapes."""
    return view.rewrite(_DISGUISE, _spell_out)


def _spell_out(match: re.Match[str]) -> str:
    if match["tags"]:
        spelt = match[0].translate(_FROM_TAGS)
        return f" {spelt} " if len(spelt) > 8 else spelt
    if match["selectors"]:
        data = bytes(ord(c) - (0xFE00 if c <= "\ufe0f" else 0xE0100 - 16) for c in match[0])
        return f" {data.decode(errors='ignore')} "
    return ""
