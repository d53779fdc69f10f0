"""Gives equivalent SQL statements one canonical form."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from gatewright.policies.actions.sql.tokens import Statement, Token

_SEPARATE = frozenset("(),.")


def canonical(statements: Sequence[Statement], names: Collection[str]) -> str:
    """Words go into capitals, but for `names`. What is quoted stays as it was written."""
    return "; ".join(_spell(statement, names) for statement in statements)


def _spell(statement: Statement, names: Collection[str]) -> str:
    texts = [
        token.key if token.kind == "word" and token.text not in names else token.text for token in statement
    ]
    gaps = ["", *("" if _are_one(*pair) else " " for pair in pairwise(statement))]
    return "".join(gap + text for gap, text in zip(gaps, texts, strict=True))


def _are_one(left: Token, right: Token) -> bool:
    """A space would change the meaning of `<=`, `1st`, `_utf8'x'` or `#temp`."""
    if right.spaced or left.key in _SEPARATE or right.key in _SEPARATE:
        return False
    if left.kind == right.kind == "symbol":
        return not (left.key in "=<>*/+" and right.key in "+-")
    if "symbol" in (left.kind, right.kind):
        return left.key in "#@$&:" or right.key in "#@$&"
    return left.kind != "word" or left.text.startswith("_") or left.key in ("R", "RB", "BR")
