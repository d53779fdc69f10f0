"""Reduces SQL to its effects on tables and files, without running it.

A *reading* is one way to split the text into statements, as dialects disagree about quotes and comments.
Every reading counts. A statement that is not fully understood is `opaque`, and is still searched for
clauses that write or delete.

Start with `scripts.py`. `tokens.py` splits the text, `parsing.py` calls sqlglot, and `trees.py` reads the
result.
"""

from gatewright.policies.actions.effects import Effects, ShellReader
from gatewright.policies.actions.sql.dialects import DIALECTS, MAIN
from gatewright.policies.call import UndecidableError

__all__ = ["DIALECTS", "reduce_sql"]

MAX_LENGTH = 1_000_000


def reduce_sql(text: str, dialect: str | None, effects: Effects, reduce_shell: ShellReader) -> None:
    """Adds the effects of SQL text. `reduce_shell` reads the commands that it runs (`COPY … TO PROGRAM`).

    The wrong dialect can hide a statement in a string, so with none named, each main one counts.
    """
    if len(text) > MAX_LENGTH:
        raise UndecidableError(f"the SQL is longer than {MAX_LENGTH:,} characters")
    from gatewright.policies.actions.sql.scripts import Script  # sqlglot takes 0.2 s to import

    effects.has_script = True
    names = [dialect] if dialect else MAIN
    Script(effects, reduce_shell).reduce(text, [DIALECTS[name] for name in names])
