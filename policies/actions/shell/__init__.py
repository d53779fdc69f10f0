"""From a shell command to what it does. `opaque` stands beside whatever is not certain."""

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

    follow_script(script, effects)


def reduce_argv(words: Sequence[str], effects: Effects) -> None:
    """A program and its arguments, which no shell has to read first."""
    if words:
        from gatewright.policies.actions.shell.flow import follow_argv

        follow_argv(words, effects)
