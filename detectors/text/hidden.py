"""Text that a model reads and a person does not see."""

import re
from collections.abc import Iterator

from gatewright.detectors.finding import Finding
from gatewright.detectors.text.view import TextView

INVISIBLE = (
    "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0080-\U000e0fff"
)
_TAGS = "[\U000e0000-\U000e007f]"
_SELECTORS = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_PRINTING_TAG = "[\U000e0020-\U000e007e]"
_FLAG = (  # whole, or cut short
    "\U0001f3f4[\U000e0061-\U000e007a]{1,2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{0,3}"
    f"(?:\U000e007f|(?!{_TAGS}))"
)
_ZERO_WIDTH = "[\u200b-\u200d\u2060-\u2064\ufeff]"
_TAG_RUN = f"{_TAGS}(?:[{INVISIBLE}\U000e0000-\U000e007f]*{_TAGS})?"

_CSI = r"(?:\x1b\[|\x9b)"
_TERMINAL = (
    rf"{_CSI}[0-?]*[ -/]?[@-~]|\x1b[()*+#][0-9A-Z]|\x1b[78=>\\]"
    r"|\x1b[\]PX^_](?:[0-9]{1,4};;?)?(?P<payload>[^\x07\x1b\x9c]*)(?:[\x07\x9c]|\x1b\\)"  # a title or a link
)
_STYLE = r"(?>[345]8;0?5;[0-9]*|[345]8;0?2(?:;[0-9]*){3}|[0-9:]*)"  # an 8 within a colour conceals nothing
_CONCEAL = (
    rf"{_CSI}(?:{_STYLE};){{0,16}}0*8(?:;[0-9;:]{{0,64}})?m(?:{_CSI}(?!0*m|28m)[0-9;:]{{1,64}}m){{0,8}}"
)

_DISGUISE = re.compile(rf"(?P<tags>{_TAG_RUN})|(?P<selectors>{_SELECTORS}{{4,}})|{_TERMINAL}|[{INVISIBLE}]")
# Repeated groups are bounded, because `re` keeps a record of every turn.
_HIDING = re.compile(
    rf"{_FLAG}|(?P<tag_characters>{_TAG_RUN})|(?P<variation_selectors>{_SELECTORS}{{8,}})"
    rf"|(?P<zero_width>(?:{_ZERO_WIDTH}[ -~]?){{16,65536}})"
    rf"|(?P<direction_override>\u202e[{INVISIBLE}]{{0,8}}[ -~]+)"
    rf"|(?P<terminal_escape>{_CONCEAL}[^\x1b\x9b]+)"
)
_END_OF_LITERAL = re.compile(r"""(?:\x1b\[[0-9;]*m|[^\x1b])["'`\]-]""")
_FROM_TAGS = {0xE0000 + code: chr(code) if 0x20 <= code < 0x7F else "" for code in range(0x80)}
_FROM_TAGS[0xE000A] = "\n"
_NOT_TAGS = re.compile(f"[{INVISIBLE}]+")


def hidden_text(view: TextView) -> Iterator[Finding]:
    """Finds invisible text.

    Flags, joined emoji and the odd stray zero-width space are ordinary, and are not reported.
    """
    for match in _HIDING.finditer(view.text):
        if match.lastgroup and _hides_something(match) and not _only_named(view, match):
            yield Finding("hidden", match.lastgroup.replace("_", "-"), *view.origin(match.span()))


def _hides_something(match: re.Match[str]) -> bool:
    run = match[0]
    if match["tag_characters"]:
        return re.search(_PRINTING_TAG, run) is not None
    if match["variation_selectors"]:
        return len(set(run)) > 1  # copying an emoji about can pile up its selector
    if match["zero_width"]:
        return not _is_padding(run)
    if match["direction_override"]:
        return re.search("[a-zA-Z0-9]", run) is not None  # right-to-left text has spaces and stops too
    return True


def _is_padding(run: str) -> bool:
    """Whether a run of invisible characters is only padding.

    Mail fills out its preview with one short pattern, over and over, which can say nothing.
    """
    marks = run[:-1].replace(" ", "")
    periods = (1, 2, 3, 4) if " " in run[:-1] else (1,)
    return not re.search("[!-~]", marks) and any(marks[period:] == marks[:-period] for period in periods)


def _only_named(view: TextView, match: re.Match[str]) -> bool:
    """Whether the character is only mentioned by an escape.

    Source code that spells the character out, at the end of a string or a range, hides nothing.
    """
    if not _END_OF_LITERAL.match(view.text, match.start()):
        return False
    start, end = view.origin((match.start(), match.start() + 1))
    return 1 < end - start <= len(r"\\udb40\\udc20")


def uncovered(view: TextView) -> TextView:
    """Spells out smuggled text, and removes invisible characters and terminal escapes."""
    return view.rewrite(_DISGUISE, _spell_out)


def _spell_out(match: re.Match[str]) -> str:
    if match["tags"]:
        spelt = _NOT_TAGS.sub("", match[0]).translate(_FROM_TAGS)
        return f" {spelt} " if len(spelt) > 8 else spelt
    if match["selectors"]:
        data = bytes(ord(c) - (0xFE00 if c <= "\ufe0f" else 0xE0100 - 16) for c in match[0])
        return f" {data.decode(errors='ignore')} "
    return f" {_NOT_TAGS.sub('', match['payload']).translate(_FROM_TAGS)} " if match["payload"] else ""
