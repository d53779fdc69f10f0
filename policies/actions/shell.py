"""Shell commands. They are always `opaque`; their programs and words are given for rules to catch."""

import re
from collections.abc import Iterator, Sequence

from policies.actions.effects import Effects
from policies.call import Effect, UndecidableError

LONGEST_SCRIPT = 1 << 20
DEEPEST = 4

# Not `shlex`, whose time grows with the square of a word's length.
_QUOTED = re.compile(r"""\\(.)|'([^']*+)'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_TOKEN = re.compile(
    rf"""(?P<end>[;&|()`\n])|[<>]+|(?:[^\s;&|()`<>'"\\]++|{_QUOTED.pattern}|['"\\])+""", re.DOTALL
)
_SHELL = re.compile(r"(?:.*/)?(?:ba|da|z|k)?sh")


def reduce_shell(script: str, effects: Effects, depth: int = 0) -> None:
    if len(script) > LONGEST_SCRIPT:
        raise UndecidableError(f"the shell command is longer than {LONGEST_SCRIPT:,} characters")
    effects.add(Effect("opaque"))
    commands = dict.fromkeys(_commands(script))
    for command in commands:
        reduce_argv(command, effects, depth)
    for word in dict.fromkeys(word for command in commands for word in command if word):
        effects.guess_file(word, ["opaque"], mere_word=word.isidentifier())


def reduce_argv(words: Sequence[str], effects: Effects, depth: int = 0) -> None:
    """A program and its arguments, with the script that it runs if it is `sh -c`."""
    effects.command(words)
    runs_script = len(words) > 2 and _SHELL.fullmatch(words[0]) and re.fullmatch(r"-\w*c", words[1])
    if runs_script and depth < DEEPEST:
        reduce_shell(words[2], effects, depth + 1)


def _commands(script: str) -> Iterator[tuple[str, ...]]:
    words: list[str] = []
    for token in _TOKEN.finditer(script.replace("\\\n", "")):
        if token["end"]:
            yield tuple(words)
            words = []
        else:
            words.append(_QUOTED.sub(_unquoted, token[0]))
    yield tuple(words)


def _unquoted(quoted: re.Match[str]) -> str:
    return quoted[1] or quoted[2] or re.sub(r"""\\(["\\$`])""", r"\1", quoted[3] or "")
