"""Tells the sample passwords of docs, tests and compose files from real ones."""

import re

from gatewright.detectors.secrets.providers import TOKENS
from gatewright.detectors.secrets.values import looks_random

_OWN_SHAPES = frozenset({"private-key", *(token.name for token in TOKENS)})
# What is left of a sample password once these, digits and marks are taken out is next to nothing.
_STOCK_WORDS = re.compile(
    r"(?i)p[a@][s$]{2}(?:w[o0]?rd|wd|phrase)?|s[e3]cr[e3]t|test(?:ing)?|admin|demo|dev(?:elopment)?|local|sample|dummy"
    r"|fake|mock|root|user|guest|postgres(?:ql)?|mysql|redis|mongo|minio|rabbit|secure|strong|super|very|weak"
    r"|wrong|(?:in)?valid|correct|default|hunter|qwerty|letmein|welcome|token|key|api|access|refresh|some|other"
    r"|new|old|my|db|pw|foo|bar|baz|abc|def|xyz|not|real|for|only|the|ci|e2e"
)
_LOCAL_HOST = re.compile(
    r"(?i)@(?:localhost|127\.0\.0\.1|0\.0\.0\.0|[\w-]+|(?:[\w-]+\.)*example\.\w+)(?![\w.-])"
)
_SEQUENCE = re.compile(r"(?i)1234567|abcdefg|0123456|a1b2c3d4|deadbeef")


def has_own_shape(name: str) -> bool:
    """Whether a finding of this name is a credential by its looks alone, as a provider's token is."""
    return name in _OWN_SHAPES


def is_sample(value: str, name: str = "", following: str = "") -> bool:
    """`name` is the finding's, and `following` the text after it."""
    if has_own_shape(name):
        return name not in ("private-key", "jwt") and len(_SEQUENCE.findall(value)) > 1
    if _SEQUENCE.search(value):
        return True
    if looks_random(value):
        return False
    if name == "url-password" and _LOCAL_HOST.match(following) and len(value) < 12:
        return True
    rest = re.sub(r"[\W\d_]", "", _STOCK_WORDS.sub("", value))
    return len(rest) <= 2 and bool(_STOCK_WORDS.search(value))
