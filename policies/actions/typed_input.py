"""Reads what a tool types into a running program, which may be a shell, an interpreter or a database."""

import re
from collections.abc import Sequence

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell
from gatewright.policies.actions.sql import reduce_sql
from gatewright.policies.call import Effect

# Enter, ^C, ^D, ^Z and the brackets of a paste. Copilot CLI takes the names of keys in braces.
_ENDS_LINE = re.compile(r"\r\n?|[\x03\x04\x1a]|\x1b\[20[01]~|(?<!\$)\{enter\}")
_EDITS_LINE = re.compile(
    r"\x1b(?:\[[\d;]*[A-Z~]|O[A-Z])?|[\x00-\x08\x0b-\x1f\x7f]|(?<!\$)\{(?:up|down|left|right|backspace)\}"
)
_CHANGES_DATABASE = re.compile(r"(?im)^[ \t]*(?:drop |truncate \w|delete from |alter table |update \S+ set )")


def read_typed(effects: Effects, inputs: Sequence[str | None]) -> None:
    effects.add(Effect("opaque"))
    for typed in filter(None, inputs):
        lines = _ENDS_LINE.sub("\n", typed)
        text = _EDITS_LINE.sub("", lines)
        if text != lines and len(text.split()) > 1:
            effects.blind_spots.append("Its keys edit the line, so what it would enter cannot be told.")
        reduce_shell(text, effects)
        read_code(effects, [text])
        if _CHANGES_DATABASE.search(text):
            reduce_sql(text, None, effects, reduce_shell)


def read_code(effects: Effects, programs: Sequence[str | None]) -> None:
    """Reads code in a language such as JavaScript, for the commands that it plainly runs."""
    from gatewright.policies.actions.shell.inline_code import commands_in

    effects.add(Effect("opaque"))
    for code in filter(None, programs):
        for command in commands_in(code):
            reduce_shell(command, effects)
