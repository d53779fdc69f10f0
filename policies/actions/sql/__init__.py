"""Reduces SQL to its effects on tables and files."""

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.sql.dialects import DIALECTS, MAIN
from gatewright.policies.call import UndecidableError

__all__ = ["DIALECTS", "reduce_sql"]

MAX_LENGTH = 1_000_000


def reduce_sql(text: str, dialect: str | None, effects: Effects) -> None:
    """The wrong dialect can hide a statement in a string, so with none named, each main one counts."""
    if len(text) > MAX_LENGTH:
        raise UndecidableError(f"the SQL is longer than {MAX_LENGTH:,} characters")
    from gatewright.policies.actions.sql.scripts import Script  # sqlglot takes 0.2 s to import

    Script(effects).reduce(text, [DIALECTS[name] for name in ([dialect] if dialect else MAIN)])
