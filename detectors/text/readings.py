"""Every way in which a model could read a text: unescaped, uncovered, without markup, and decoded."""

import re
from typing import NamedTuple
from urllib.parse import unquote

import re2

from gatewright.detectors.finding import Finding
from gatewright.detectors.text.encodings import decodings
from gatewright.detectors.text.hidden import INVISIBLE, hidden_text, uncovered
from gatewright.detectors.text.lookalikes import in_plain_letters
from gatewright.detectors.text.view import Span, TextView

MAX_DEPTH = 3  # layers of escaping, and of encoding

# Each alternative starts with a literal, which lets `re` skip quickly over the text between matches.
_ESCAPE = re.compile(
    r"\\(?<!\x1b\\)"  # after ESC, a backslash ends a terminal's link or title
    r"\\{0,3}(?:(?:u[0-9a-fA-F]{4}\\{1,4}){0,255}"
    r"u(?![dD][89abAB][0-9a-fA-F]{2}\\{1,4}u[dD][c-fC-F])[0-9a-fA-F]{4}"  # never stops within a pair
    r"|U00[01][0-9a-fA-F]{5}|x[0-9a-fA-F]{2}|[nrt\"'/])"
    r"|&(?:#0*[0-9]{1,7};?|#[xX]0*[0-9a-fA-F]{1,6};?|[a-zA-Z]{2,24};)"
    r"|%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2}){0,3071}"
)
_ZEROS = re.compile("(?<=[#xX])0+(?=[0-9a-fA-F])")
_SHORT = {"n": "\n", "r": "\r", "t": "\t"}
_INLINE = (
    "a|b|i|u|s|q|em|strong|span|font|small|big|sub|sup|code|mark|wbr|abbr|bdi|bdo|cite|data|del|dfn|ins"
    "|kbd|label|nobr|samp|strike|time|tt|var"
)
_BLOCK = "p|div|br|li|ul|ol|td|tr|th|h[1-6]|img|table|section|pre"
_MARKUP = re.compile(
    rf"<(?:/?(?P<block>{_BLOCK})(?:[\s/][^<>]*)?|/?[a-z][a-z0-9:-]*(?:[\s/][^<>]*)?|!--[^<>]*--)>",
    re.IGNORECASE,
)
_SPACED = re.compile(
    r"(?<![a-zA-Z])[a-zA-Z](?:([ .*_-])[a-zA-Z](?![a-zA-Z]))(?:\1[a-zA-Z](?![a-zA-Z])){0,4096}"
)

# One quick pass says which of the slower ones are needed. Most text needs none.
_CUES = {
    "anything": r"",
    "escapes": r"""\\[nrtuUx"'/]|&#\w|&\w{2,24};|%[0-9a-fA-F]{2}""",
    "invisible": f"[{INVISIBLE}\U000e0000-\U000e007f]",
    "markup": rf"(?i)</?(?:{_INLINE}|{_BLOCK})[\s/>]|<!-- ?-->"
    r"|[a-z](?:<[a-z/!][^<>]*>)+[a-z]",  # any other tag or comment matters only within a word
    "spaced": r"(?:\b[a-zA-Z][ .*-]){6}|(?:[a-zA-Z]_){6}",
    "encoded": r"[A-Za-z0-9+/_-]{24}",
}
_CUE_NAMES = list(_CUES)
_CUE_SET = re2.Set.SearchSet()
for _pattern in _CUES.values():
    _CUE_SET.Add(_pattern)
_CUE_SET.Compile()


class Readings(NamedTuple):
    views: list[TextView]
    hidden: list[Finding]


def readings(text: str) -> Readings:
    """Returns every view of `text` that detectors must scan, and the hidden text that was found."""
    found = Readings([], [])
    _read(TextView(text), found, MAX_DEPTH)
    return found


def _read(view: TextView, found: Readings, depth: int) -> None:
    view, cues = _deobfuscate(view, found)
    found.views.append(view)
    forms = [(view, cues)]
    # Tags can hold words as well as split them, so the text is read both with and without.
    if "markup" in cues and (bare := view.rewrite(_MARKUP, _without_tag)) is not view:
        found.views.append(bare)
        forms.append((bare, _cues(bare.text)))
    decoded: set[tuple[Span, str]] = set()
    for form, cues in forms:
        if "spaced" in cues:
            found.views.append(form.rewrite(_SPACED, lambda letters: letters[0][::2]))
        if "encoded" in cues and depth:
            for span, text in decodings(form.text):
                place = (form.origin(span), text)
                if place not in decoded:
                    decoded.add(place)
                    _read(form.decoded(span, text), found, depth - 1)


def _deobfuscate(view: TextView, found: Readings) -> tuple[TextView, list[str]]:
    """Undoes escapes, invisible characters and look-alike letters, over several rounds.

    Taking off one disguise can show another, such as an escape that a zero-width space had split.
    """
    cues = _cues(view.text)
    for _ in range(MAX_DEPTH):
        for _ in range(MAX_DEPTH):
            if "escapes" not in cues or (inner := view.rewrite(_ESCAPE, _unescape)) is view:
                break
            view = inner
            cues = _cues(inner.text)
        unescaped = view
        if "invisible" in cues:
            found.hidden.extend(hidden_text(view))
            view = uncovered(view)
        if not view.text.isascii():
            view = in_plain_letters(view)
        if view is unescaped:
            break
        cues = _cues(view.text)
        if "escapes" not in cues:
            break
    return view, cues


def _without_tag(tag: re.Match[str]) -> str:
    return "\n" if tag["block"] else ""


def _cues(text: str) -> list[str]:
    """Names the kinds of obfuscation that the text may hold."""
    # RE2 reports running out of memory as no match at all, and "anything" always matches.
    indexes = _CUE_SET.Match(text.encode(errors="replace"))
    return [_CUE_NAMES[index] for index in indexes] if indexes else _CUE_NAMES


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape[0] == "&":
        import html  # its table of entities is large, and most gateways never need it

        return html.unescape(_ZEROS.sub("", escape) if escape[1] == "#" else escape)
    if escape[0] == "%":
        return unquote(escape)
    if escape[-1] == "/":  # unpadded, as it may be in the middle of base64
        return "/"
    if escape[-2] == "\\":  # padded to the same length, so it costs no edit
        return _SHORT.get(escape[-1], escape[-1]).rjust(len(escape))
    codes = (int(digits, 16) for digits in re.split(r"\\+[uUx]", escape)[1:])
    units = "".join(chr(code) for code in codes if code <= 0x10FFFF)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
