"""Text inside runs of base64 or hex."""

import binascii
import re
from collections.abc import Iterator
from string import ascii_letters, digits

from gatewright.detectors.text.view import Span

MIN_ENCODED_LENGTH = 24

_DIGIT = "[A-Za-z0-9+/_-]"
_BREAK = r"[ \t\r]{0,8}\n[ \t>]{0,32}"  # lines may be indented or quoted
_RUN = re.compile(
    rf"{_DIGIT}+(?:{_BREAK}{_DIGIT}{{60,}})*(?:{_BREAK}{_DIGIT}+(?:=|(?= *(?:[\r\n\"'<]|$))))?=*"
)
_AS_X = bytes(ord("x" if chr(code) in ascii_letters + digits + "+/_-" else " ") for code in range(256))
_HEX = re.compile("(?:0[xX])?([0-9a-fA-F]+)")
_STANDARD = str.maketrans("-_", "+/", " \t\r\n>=")
_MEANINGFUL = re.compile(
    r"[^\W\d_]{2} [^\W\d_]{1,24} [^\W\d_]{2}|[\u3040-\u9fff]{6}|[=:] ?\S{16}|[\w+/]{24}"
    r"|[^\x00-\x1a\x1c-\x1f\ufffd]{32}"  # no words yet, but perhaps another disguise
)


def decodings(text: str) -> Iterator[tuple[Span, str]]:
    shape = text.encode("ascii", "replace").translate(_AS_X)
    end = 0
    while (start := shape.find(b"x" * MIN_ENCODED_LENGTH, end)) >= 0 and (run := _RUN.match(text, start)):
        end = run.end()
        yield from ((run.span(), decoded) for decoded in _texts(run[0]))


def _texts(run: str) -> Iterator[str]:
    for data in _candidates(run.translate(_STANDARD)):
        decoded = data.replace(b"\0", b"").decode(errors="replace")  # Latin text in UTF-16 is half NULs
        if decoded.count("\ufffd") <= 2 + len(decoded) // 8 and _MEANINGFUL.search(decoded):
            yield decoded


def _candidates(run: str) -> Iterator[bytes]:
    """Decodes a run at each alignment, because other characters may be stuck to the front."""
    hexadecimal = _HEX.fullmatch(run)
    if hexadecimal:
        yield bytes.fromhex(hexadecimal[1][: len(hexadecimal[1]) // 2 * 2])
        return
    for skip in range(4):
        aligned = run[skip:]
        yield binascii.a2b_base64(aligned + "A" * (len(aligned) % 4 == 1) + "==")
