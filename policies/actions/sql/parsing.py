"""Parses one statement with sqlglot, rewritten first so that it can be tokenized in only one way."""

import logging
import re
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from gatewright.policies.actions.sql.dialects import Dialect
from gatewright.policies.actions.sql.tokens import ODD_SPACE, Statement, Token
from gatewright.policies.call import UndecidableError

MAX_DEPTH = 32
STEPS_PER_TOKEN = 20
ALTERED = "\ufffd"  # stands for a character that could end a string or a name

_QUOTING = re.compile(r"""['"`\\\]]""")

# Its warnings quote the statement, which may hold a secret.
logging.getLogger("sqlglot").addFilter(lambda record: False)


def parse(statement: Statement, dialect: Dialect) -> exp.Expression | None:
    """None unless every token found a place in one tree."""
    depth = 0
    for token in statement:
        depth += (token.key in ("(", "[", "{")) - (token.key in (")", "]", "}"))
        if depth > MAX_DEPTH:
            raise UndecidableError(f"the SQL is nested more than {MAX_DEPTH} deep")
        if token.kind == "unclosed" or (token.kind == "word" and ODD_SPACE.search(token.text)):
            return None
    text = "".join(" " * (token.spaced or token.key == "-") + _plain(token, dialect) for token in statement)
    grammar = sqlglot.Dialect.get_or_raise(dialect.grammar)
    try:
        tokens = grammar.tokenize(text)
        if any(token.comments for token in tokens):
            return None
        parser = _rationed(grammar.parser_class)(dialect=grammar)
        parser.steps_left = 500 + STEPS_PER_TOKEN * len(tokens)
        (tree,) = parser.parse(tokens, text)
    except Exception:  # besides its own errors, odd text draws IndexError, RecursionError and others
        return None
    return tree if isinstance(tree, exp.Expression) and not tree.find(exp.Command) else None


@cache
def _rationed(base: type) -> Any:
    """sqlglot backtracks, exponentially for some nestings, and has no limit of its own on that."""

    class Rationed(base):  # type: ignore[misc]
        steps_left = 0

        def _advance(self, times: int = 1) -> None:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise TimeoutError
            super()._advance(times)

    return Rationed


def _plain(token: Token, dialect: Dialect) -> str:
    if token.kind == "string":
        return f" '{_QUOTING.sub(ALTERED, token.value)}'"
    if token.kind == "name":
        return dialect.names[0] + _QUOTING.sub(ALTERED, token.value) + dialect.names[0]
    if token.kind == "variable" and dialect.grammar == "sqlite":
        return " ? "
    return token.text
