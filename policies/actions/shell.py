"""Shell commands. They are always `opaque`; their programs and words are given for rules to catch."""

import itertools
import shlex

from policies.actions.effects import Effects
from policies.call import Effect


def reduce_shell(script: str, effects: Effects) -> None:
    effects.add(Effect("opaque"))
    lexer = shlex.shlex(script.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = script.split()
    for is_operator, group in itertools.groupby(words, key=lambda word: not word.strip(";&|()")):
        if not is_operator:
            effects.command(command := list(group))
            for word in command[1:]:
                effects.guess_file(word, ["opaque"])
