"""Tests whether one policy's Rego only adds to another's. Rego only refuses, so adding is harmless."""

import itertools
import re
from collections.abc import Iterator, Sequence

from gatewright.policies.language.rules import Rego, RegoFile

_TOKEN = re.compile(r'#.*|"(?:\\.|[^"\\])*"|`[^`]*`|\w+|\S')
_SETS = frozenset({"deny", "ask"})
_KEYWORDS = frozenset({"package", "import", "as", "default", "contains", "if", "else", "in", "not", "with"})
_BEFORE_A_VALUE = _KEYWORDS - {"default", "else"} | frozenset(".=<>+-*/%&|,")


def only_adds(old: Sequence[Rego], new: Sequence[Rego]) -> bool:
    """The files are one program, so a new one must define nothing that an old one could be reading."""
    before, after = ({piece.identity for piece in pieces} for pieces in (old, new))
    if not before <= after:
        return False
    added = [piece for piece in new if isinstance(piece, RegoFile) and piece.identity not in before]
    read = {name for piece in old if isinstance(piece, RegoFile) for name in _read(piece.text)}
    defined = {name for piece in added for name in _defined(piece.text)}
    return not added or read.isdisjoint({"data", "$", *defined})  # `$"…"` holds code


def _read(text: str) -> Iterator[str]:
    tokens = ["", *_tokens(text), ""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if before != "." and not (token in _SETS and after == "contains"):
            yield token


def _defined(text: str) -> Iterator[str]:
    """Each name that stands where a rule could begin."""
    depth = 0
    for before, token in itertools.pairwise(["", *_tokens(text)]):
        depth += (token in "([{") - (token in ")]}")
        if not depth and token.isidentifier() and token not in _KEYWORDS and before not in _BEFORE_A_VALUE:
            yield token


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if not token.startswith("#")]
