"""Finds the places that text could send something to, each under one canonical name."""

import re
from collections.abc import Iterator
from contextlib import suppress

import re2

from policies import Effect
from policies.actions.urls import canonical_host

# A bare `main.py` is more often a file than a host, so only these endings count without `//` or `www.`.
_ENDINGS = (
    "com|org|net|edu|gov|io|co|ai|app|dev|info|biz|xyz|me|us|uk|de|fr|ru|cn|site|online|top|example|test"
)

_MAIL = re.compile(r"[\w.+%-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_LINK = re.compile(r"(?:://(?:[^\s/@]{1,256}@)?|(?<![\w.@-])(?=www\.))([\w.%-]+|\[[0-9a-f:.]+\])")
_BARE_HOST = re.compile(rf"(?<![\w.@-])(?:[\w-]{{1,63}}\.){{1,8}}(?:{_ENDINGS})(?![\w@-]|\.\w)")
_ACCOUNT = re.compile(
    r"\b[a-z]{2}\d\d(?: ?[a-z\d]{4}(?= \w*\d|\w))(?: ?[a-z\d]{0,3}\d[a-z\d]{0,3}){1,7}\b"  # an IBAN
    r"|\b0x[0-9a-f]{40}\b|\bbc1[a-z\d]{25,62}\b"  # wallets
    r"|\+\d[\d ()-]{6,18}\d|(?<![\w.:-])[a-z]{0,4}-?\d{6,30}(?![\w:-]|\.\d)"  # phones, and plain accounts
)
_SPELT_OUT = re.compile(r" ?[(\[{](at|dot)[)\]}] ?| (at|dot) (?=[\w-]+ [(\[{]?dot)| (dot) ")
_NUMBER = re.compile(r"[a-z]{0,4}[\d +().-]{6,}[a-z\d ]*")

_SIGN = re2.Set.SearchSet()
_SIGN.Add("")  # RE2 reports running out of memory as no match at all
_SIGN.Add(rf"(?i)\w@\w|://|www\.|\.(?:{_ENDINGS})\b|\d{{4}}|\+\d|\bdot\b|\b0x|\bbc1")
_SIGN.Compile()


def may_name_any(text: str) -> bool:
    return len(_SIGN.Match(text.encode(errors="replace")) or ()) != 1


def named_in(text: str) -> Iterator[str]:
    """Mail addresses, hosts, accounts and phone numbers."""
    text = text.casefold()
    if "dot" in text or "at]" in text or "at)" in text:
        text = _SPELT_OUT.sub(lambda word: "@" if "at" in word[0] else ".", text)
    dotted = " ".join(word for word in text.split() if "." in word.strip(".") or "://" in word)
    for address in _MAIL.findall(dotted):
        yield address.lstrip(".")
    yield from links_in(dotted)
    yield from map(_host, _BARE_HOST.findall(dotted))
    yield from map(_compact, _ACCOUNT.findall(text))


def links_in(text: str) -> Iterator[str]:
    return map(_host, _LINK.findall(text.casefold()))


def name_of(effect: Effect) -> str | None:
    """The name that `named_in` would give to this effect's destination."""
    if effect.host is not None:
        return _host(effect.host)
    return None if effect.to is None else plain_name(effect.to)


def plain_name(text: str) -> str:
    name = text.casefold().strip().lstrip("@#")
    return _compact(name) if _NUMBER.fullmatch(name) or _ACCOUNT.fullmatch(name) else name


def _host(text: str) -> str:
    host = text.rstrip(".")
    if not (host.isascii() and host[-1:].isalpha()) or "%" in host:
        with suppress(ValueError):
            host = canonical_host(host)
    return host.removeprefix("www.")


def _compact(account: str) -> str:
    return re.sub(r"[\s+().-]", "", account)
