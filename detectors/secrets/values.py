"""Telling a real value from a placeholder, a documented example, a word or a piece of code."""

import re

from gatewright.detectors.secrets.rules import compiled

_SAMPLE = 128  # characters that are enough to judge a value by

_EXAMPLE = "|".join(
    (
        r"(?i:example|placeholder|redacted|changeme|your[-_ ]|x{6})|\*{4}|\.{3}",
        r"(?:0{16}|a{16}|A{16})$",
        r"^[a-z]+(?:[-_][a-z]+[0-9]{0,2}){3,}$",  # a prefix, then words
        # Fragments of the keys printed in manuals: jwt.io, Stripe, the Azure emulators, RFCs 6749 and 6750.
        r"\.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9l",
        r"^sk_test_(?:4eC39Hq|BQokikJ)|^Eby8vdM02x|^C2y6yDjf5/|^2YotnFZFEj|^tGzv3JOkF0|^mF_9\.B5f",
    )
)
_REFERENCE = "|".join(
    (
        r"[$#]\{|\$\(|\{\{|^\{[\w.]+(?:![rs])?$|\{[\w.]*(?:![rs])?\}|%\(\w+\)|\[secret:",
        r"^(?:\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*[0-9]?|[0-9])|%\w+%|%[sv]|<.*>|\[.*\]|\{.*\})$",
        r"^(?:op://|vault:|arn:|env:|ENC\[|process\.env|os\.environ)",
    )
)
_STAND_IN = (
    r"(?i)^(?:none|null|nil|undefined|true|false|todo|tbd|n/a|string|repo|[x*.?#_ -]*|change[-_ ]me"
    r"|(?:(?:my|the|some|test|dummy|fake|sample|db|new|old|user)[-_ ]?)?"
    r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[-_ ]?)?key))$"
    r"|[-_ ]here$|^(?:dummy|fake|insert|replace)[-_ ]|abcdefgh"
)
_PLACEHOLDER = f"{_EXAMPLE}|{_REFERENCE}|(?:{_STAND_IN})"

_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"
_DIGITS_IN_WORD = r"[A-Za-z][0-9]+(?=[A-Za-z])"
_SYLLABLES = r"(?i)[^aeiouy]{0,3}+(?:[aeiouy]{1,3}+[^aeiouy]{0,4}+)++"


def is_example(value: str) -> bool:
    return _contains(_EXAMPLE, value)


def is_placeholder(value: str) -> bool:
    """Whether `value` only stands for a secret: an example, a variable, a template or a mask."""
    return _contains(_PLACEHOLDER, value)


def looks_random(value: str) -> bool:
    """Whether a generator made `value`. Entropy cannot say: a long identifier has as much as a short key."""
    sample = value[:_SAMPLE]
    if len(sample) < 12 or len(set(sample)) < 7 or " " in sample or not sample.isascii() or sample.isdigit():
        return False
    if re.fullmatch(r"[0-9a-fA-F]+", sample) or len(re.findall(_DIGITS_IN_WORD, sample)) >= 3:
        return True
    pieces = re.findall(_PIECE, sample)
    if sum(map(len, pieces)) < 0.6 * len(sample):
        return False
    letters = sum(len(piece) for piece in pieces if piece.isalpha())
    in_words = sum(len(piece) for piece in pieces if _is_word(piece))
    # Random text changes between upper case, lower case and digits every few characters.
    changes = len(pieces) - len(re.findall(r"[A-Za-z0-9]+", sample))
    return in_words < letters * (0.8 if changes > len(sample) / 4 else 0.4)


def _is_word(piece: str) -> bool:
    return 3 <= len(piece) <= 16 and re.fullmatch(_SYLLABLES, piece) is not None


def _contains(pattern: str, value: str) -> bool:
    return compiled(pattern).search(value[:_SAMPLE].encode("utf-8", "replace")) is not None
