"""Letters that pass for Latin ones."""

import re
import unicodedata

from gatewright.detectors.text.view import TextView

# From its first character outside ASCII to its end. A search that starts there skips plain text quickly.
# It is bounded because normalising is quadratic in a run of accents, and so that spans stay close.
# Two Arabic ligatures are left alone, as each would become a whole phrase.
_FOREIGN_RUN = re.compile(r"[^\x00-\x7f\ufdfa\ufdfb][^\x00-@\[-`{-\x7f\ufdfa\ufdfb]{0,63}")
_FOREIGN_LETTER = re.compile(r"[^\W\d\x00-\x7f]")

# Cyrillic, Greek and small capitals, by the Latin letter that they pass for.
_LOOKALIKES = {
    "a": "\u0430\u0410\u03b1\u0391\u0251\u1d00",
    "b": "\u0412\u0392\u042c\u0299",
    "c": "\u0441\u0421\u03f2\u1d04",
    "d": "\u0501\u1d05",
    "e": "\u0435\u0415\u0395\u03b5\u1d07",
    "f": "\ua730",
    "g": "\u0261\u0262\u0581",
    "h": "\u04bb\u041d\u0397\u029c",
    "i": "\u0456\u0406\u03b9\u0399\u026a\u0131",
    "j": "\u0458\u0408\u1d0a",
    "k": "\u043a\u041a\u03ba\u039a\u1d0b",
    "l": "\u04cf\u029f",
    "m": "\u041c\u043c\u039c\u1d0d",
    "n": "\u039d\u0274\u0578",
    "o": "\u043e\u041e\u03bf\u039f\u0585\u1d0f",
    "p": "\u0440\u0420\u03c1\u03a1\u1d18",
    "q": "\u051b",
    "r": "\u0280",
    "s": "\u0455\u0405\ua731",
    "t": "\u0422\u0442\u03a4\u03c4\u1d1b",
    "u": "\u03c5\u057d\u1d1c",
    "v": "\u03bd\u0475\u1d20",
    "w": "\u051d\u1d21",
    "x": "\u0445\u0425\u03c7\u03a7",
    "y": "\u0443\u0423\u04af\u03a5\u028f",
    "z": "\u0396\u1d22",
}
_TO_LATIN = {ord(twin): letter for letter, twins in _LOOKALIKES.items() for twin in twins}
_TO_LATIN |= {0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}


def in_plain_letters(view: TextView) -> TextView:
    return view.rewrite(_FOREIGN_RUN, _plain_run)


def _plain_run(match: re.Match[str]) -> str:
    word = unicodedata.normalize("NFKC", match[0])
    latin = word.translate(_TO_LATIN)
    if latin == word or _FOREIGN_LETTER.search(latin):
        return word
    around = match.string[max(0, match.start() - 12) : match.end() + 12]
    # A real Russian or Greek word may be made of look-alikes too, but it does not stand among Latin ones.
    return latin if len(word) > 5 or len(re.findall("[a-zA-Z]", around)) >= 4 else word
