"""Reduces a shell command to its effects, without running it.

The reader is an abstract interpreter. It follows every branch, and adds an `opaque` effect wherever it is
not certain.

- A *value* is what is known of a word, a pipe or a file, and whether it was downloaded.
- A *state* is one of the working folders and sets of variables that the shell may have.
- The *footprint* turns what the script does into effects, and the *budget* bounds the work.

A script passes through `syntax.py`, `flow.py` (start here), `expansion.py` and `invocation.py`.
To teach it a program, add an entry to `programs.yaml`, and if that cannot describe it, a function to
`special.py`.
"""

from collections.abc import Sequence

from gatewright.policies.actions.effects import Effects
from gatewright.policies.call import UndecidableError

__all__ = ["reduce_argv", "reduce_shell"]

MAX_SCRIPT_LENGTH = 1 << 20


def reduce_shell(script: str, effects: Effects) -> None:
    if len(script) > MAX_SCRIPT_LENGTH:
        raise UndecidableError(f"the shell command is longer than {MAX_SCRIPT_LENGTH:,} characters")
    # Imported here, so that a gateway that never meets a shell does not pay for one.
    from gatewright.policies.actions.shell.flow import follow_script

    effects.has_script = True
    follow_script(script, effects)


def reduce_argv(words: Sequence[str], effects: Effects) -> None:
    """A program and its arguments, which no shell has to read first."""
    if words:
        from gatewright.policies.actions.shell.flow import follow_argv

        effects.has_script = True
        follow_argv(words, effects)
