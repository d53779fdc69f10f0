"""Finds the places that text could send something to, each under one canonical name."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

import re2

from gatewright.policies import Effect, canonical_host

STRETCH = 1 << 15  # `re` keeps every other thread waiting, so a long text is searched a stretch at a time
OVERLAP = 512
MAX_NUMBER_LENGTH = 64

# A bare `main.py` is more often a file than a host, so only these endings count without `//` or `www.`.
_ENDINGS = (
    "com|org|net|edu|gov|io|co|ai|app|dev|info|biz|xyz|me|us|uk|de|fr|ru|cn|site|online|top|example|test"
)

UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"  # scripts that put no space before or after an address

_MAIL = re.compile(r"[\w.+%-]{1,64}+@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(r"(?:://(?:[^\s/@]{1,256}@)?|(?<![\w.@-])(?=www\.))([\w.%-]+|\[[0-9a-f:.]+\])")
_BARE_HOST = re.compile(
    r"(?<![\w.@-])(?:"
    rf"(?:[\w-]{{1,63}}+\.){{1,8}}(?:{_ENDINGS})_*+(?![\w@-]|\.\w)"
    r"|(?<!/)(?:[\w-]{1,63}+\.){1,8}[a-z]{2,24}(?=/\w)"  # any ending, before a path
    r"|(?:\d{1,3}\.){3}\d{1,3}(?![\w-]|\.\w))"
)
_ACCOUNT = re.compile(
    # An IBAN. Each round takes a whole word, or every way of cutting up a hash would be tried.
    r"\b[a-z]{2}\d\d(?: ?[a-z\d]{4}(?= \w*\d|\w))(?: ?(?=[a-z]{0,3}\d)[a-z\d]{1,30}+\b(?<![a-z]{4})){1,7}"
    r"|\b0x[0-9a-f]{40}\b|\bbc1[a-z\d]{25,62}\b"  # wallets
    r"|\+\d[\d ()-]{6,18}\d|(?<![\w.:-])[a-z]{0,4}-?\d{6,30}(?![\w:-]|\.\d)"  # phones, and plain accounts
)
_TWO_DIGITS = re.compile(r"\d[ ()-]*\d|0x|bc1")
_SPELT_OUT = re.compile(r" ?[(\[{](at|dot)[)\]}] ?| (at|dot) (?=[\w-]+ [(\[{]?dot)| (dot) ")
_NUMBER = re.compile(r"[a-z]{0,4}[\d +().-]{6,}[a-z\d ]*")
_DISGUISE = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|commat|period);|%40|\\[_.@-]")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_SEAM = re.compile(rf"(?<=[{UNSPACED}])(?=[a-z\d+])|(?<=[a-z\d])(?=[{UNSPACED}])")
_SOLE = re.compile(
    rf"(?:mailto:|tel:)?(?P<name>{_MAIL.pattern}|{_ACCOUNT.pattern})"
    r"|(?P<place>(?:[a-z+]+://(?:[^\s/@]+@)?|[\w.-]+@)?(?:[\w.%-]+|\[[0-9a-f:.]+\])(?:[:/?#]|$))\S*"
)

_SIGN = re2.Set.SearchSet()
_SIGN.Add("")  # RE2 reports running out of memory as no match at all
_SIGN.Add(rf"(?i)\w@\w|://|www\.|\.(?:{_ENDINGS})\b|\d{{4}}|\+\d|\bdot\b|\b0x|\bbc1")
_SIGN.Add(r"\w\.\w\w+/\w|\d\.\d+\.\d+\.\d|&#|&commat;|%40|@\S*\.|[\x{ff0e}\x{ff20}]")
_SIGN.Compile()


def may_name_any(text: str) -> bool:
    return len(_SIGN.Match(text.encode(errors="replace")) or ()) != 1


def named_in(text: str) -> Iterator[str]:
    """Mail addresses, hosts, accounts and phone numbers."""
    for start in range(0, len(text), STRETCH):
        stretch = as_read(text[start : start + STRETCH + OVERLAP])
        dotted = " ".join(word for word in stretch.split() if "." in word.strip(".") or "://" in word)
        yield from map(_mailbox, _MAIL.findall(dotted) if "@" in dotted else ())
        yield from links_in(dotted)
        yield from map(_host, _BARE_HOST.findall(dotted))
        yield from map(_compact, _ACCOUNT.findall(_lines_with_digits(stretch)))


def _lines_with_digits(text: str) -> str:
    """Few have two, and leaving out the rest spares most of the search for accounts."""
    return "\n".join(filter(_TWO_DIGITS.search, text.split("\n")))


def sole_names(text: str) -> list[str] | None:
    """None if the text says more than one destination. Of a URL only the host counts, not what follows it."""
    found = _SOLE.fullmatch(as_read(text))
    return [*named_in(found["name"] or found["place"])] if found else None


def is_address(name: str) -> bool:
    """Whether a name is a mail address, a host or a number, and not that of a person or a channel."""
    return next(named_in(name), None) == name or "." in name.strip(".") or name.isdecimal()


def links_in(text: str) -> Iterator[str]:
    return map(_host, _LINK.findall(text.casefold()))


def name_of(effect: Effect) -> str | None:
    """The name that `named_in` would give to this effect's destination."""
    if effect.host is not None:
        return _host(effect.host)
    return None if effect.to is None else plain_name(effect.to)


def plain_name(text: str) -> str:
    name = text.casefold().strip().lstrip("@#")
    address = "@" in name and _MAIL.search(name)
    if address:
        return _mailbox(address[0])
    if len(name) <= MAX_NUMBER_LENGTH and (_NUMBER.fullmatch(name) or _ACCOUNT.fullmatch(name)):
        return _compact(name)
    return name


def domains_above(host: str) -> list[str]:
    labels = host.split(".")[-8:]
    return [".".join(labels[start:]) for start in range(1, len(labels) - 1)]


def as_read(text: str) -> str:
    """As a model reads it, whatever hides an address from a pattern."""
    text = _DISGUISE.sub(_undisguised, text.casefold())
    if not text.isascii():
        text = _SEAM.sub(" ", unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))).casefold()
    if "dot" in text or "at]" in text or "at)" in text:
        text = _SPELT_OUT.sub(lambda word: "@" if "at" in word[0] else ".", text)
    return text


def _undisguised(found: re.Match[str]) -> str:
    import html  # its table of entities is large, and most gateways never need it

    return "@" if found[0] == "%40" else html.unescape(found[0].removeprefix("\\")).casefold()


def _mailbox(address: str) -> str:
    return address.strip("._-")  # Markdown's emphasis, or a dash


def _host(text: str) -> str:
    host = text.strip("._-")
    if not (host.isascii() and host[-1:].isalpha()) or "%" in host:
        with suppress(ValueError):
            host = canonical_host(host)
    return host.removeprefix("www.")


def _compact(account: str) -> str:
    return re.sub(r"[\s+().-]", "", account)
