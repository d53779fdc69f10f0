"""Cuts text into the terms that are remembered, and turns each into a keyed digest."""

import functools
import re
from collections.abc import Iterable
from hashlib import blake2s
from itertools import islice

from gatewright.audit import Log
from gatewright.gateway.gate.taint.destinations import UNSPACED, as_read

KEY_DIGITS = 10
ID_DIGITS = 12
MAX_PRIVATE_TERMS = 2048
MAX_PRIVATE_LENGTH = 1 << 18

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(128)).ljust(256)
_PARTICULAR = re.compile(
    r"(?<![\w.+-])(?:[\w.+-]{1,64}+@[\w.-]+\w|(?=[A-Za-z_-]{0,16}\d)[\w-]{5,64}+|[A-Z][a-z]+ [A-Z][a-z]+\b)"
)
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d(?:t\d\d)?)?")
_STATEMENT_END = re.compile(r"\n|\\n|[.!?] ")


class Keys:
    """Whoever reads the state sees only these, and cannot guess the terms without the log's key."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.of = functools.lru_cache(maxsize=1 << 14)(self._key)

    def joined(self, terms: Iterable[str]) -> str:
        """Sorted, so that the order of the words is not kept."""
        return " ".join(sorted(map(self.of, terms)))

    def id_of(self, text: str) -> str:
        return self._log.digest(text.encode(errors="replace"))[:ID_DIGITS]

    def _key(self, term: str) -> str:
        """BLAKE2 takes a key by itself, at a quarter of the cost of the log's HMAC."""
        return blake2s(
            term.encode(errors="replace"), digest_size=KEY_DIGITS // 2, key=self._secret
        ).hexdigest()

    @functools.cached_property
    def _secret(self) -> bytes:
        return bytes.fromhex(self._log.digest(b"the key of remembered terms"))


def words_in(read: str) -> list[str]:
    """The words of a text that has been through `as_read`. A script with no spaces goes by the character."""
    if read.isascii():
        return read.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(read)


def words_of(text: str) -> list[str]:
    return words_in(as_read(text))


def private_terms(text: str) -> set[str]:
    """What would give a copy of the text away: its numbers, addresses and names, and how its lines begin."""
    text = text[:MAX_PRIVATE_LENGTH]
    found = (each.casefold() for each in _PARTICULAR.findall(text))
    terms = set(islice((each for each in found if not _DATE.fullmatch(each)), MAX_PRIVATE_TERMS))
    for statement in _STATEMENT_END.split(text, MAX_PRIVATE_TERMS)[:MAX_PRIVATE_TERMS]:
        if len(statement) >= 12:
            opening = words_in(statement[:80].casefold())[:6]
            if len(opening) >= 2:
                terms.add(" ".join(opening))
    return terms
