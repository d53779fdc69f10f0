"""Gives equivalent scripts one canonical form. Where in doubt, two scripts stay different."""

import hashlib
import json
import os
import re
from collections.abc import Sequence

from gatewright.policies.actions.shell.expansion import ASSIGNMENT
from gatewright.policies.actions.shell.nodes import Command, Piece, Script, Word
from gatewright.policies.actions.shell.table import SYSTEM_FOLDERS, Program, look_up, read_arguments
from gatewright.policies.actions.shell.values import Value

# With these, a name may no longer mean what the table says, nor `$HOME` what `~` does.
_REDEFINES = re.compile(r"PATH|IFS|POSIXLY|(?<![${])HOME|\b(?:alias|hash|enable|source|eval)\b")
_BUILT_IN = frozenset({"cd", "echo", "printf", "pwd", "test", "[", "kill", "command", "exec", "time"})
_ACTIVE = re.compile(r"[*?\[\]{}~$\\]")
_DEFAULT_DESCRIPTOR = {"<": "0", ">": "1"}


def canonical(text: str, script: Script) -> str:
    home = os.path.expanduser("~")
    ordinary = not _REDEFINES.search(text) and not re.search(r"[\s*?\[]", home)
    return json.dumps(_Speller(ordinary).script(script))


def canonical_words(words: Sequence[str], *, ordered: bool = False) -> list[str]:
    """With each option that the table knows in its long form, and switches sorted."""
    folder, name = os.path.split(words[0])
    program = look_up(name) if not folder or folder in SYSTEM_FOLDERS else None
    if program is None or name in _BUILT_IN:
        return list(words)
    return [name, *_arguments(program, words[1:], ordered)]


def _arguments(program: Program, words: Sequence[str], ordered: bool) -> list[str]:
    options, operands = read_arguments(program, [Value(word) for word in words], ordered=ordered)
    rest = [operand.text for operand in operands]
    # `--` is part of the meaning for git, and `tar` and `find` read their words by position.
    positional = program.special in ("tar", "find") or ("--" in words and program.operands != "delete*")
    if (
        positional
        or not all(o.listed for o in options)
        or any(w.startswith("-") and w != "-" for w in rest[:1])
    ):
        return list(words)
    if rest and (subcommand := program.subcommands.get(rest[0])):
        rest[1:] = _arguments(subcommand, rest[1:], ordered)
    elif rest and program.operands == "command*" and len(rest) < 256:
        rest = canonical_words(rest, ordered=ordered)
    elif "--" in words and any(word.startswith("-") for word in rest):
        return list(words)
    switches = sorted(
        option.name for option in options if option.value is None and option.role in ("", "data")
    )
    valued = [o for o in options if o.value is not None or o.role not in ("", "data")]
    if any(option.value is None for option in valued) or program.ordered:
        return list(words)
    return [*switches, *(f"{o.name}={o.value.text}" for o in valued if o.value), *rest]


class _Speller:
    def __init__(self, ordinary: bool) -> None:
        self._ordinary = ordinary

    def script(self, script: Script) -> list[object]:
        return [[[self._command(c) for c in line.commands], line.negated, line.then] for line in script]

    def _command(self, command: Command) -> list[object]:
        words = [self._word(word) for word in command.words]
        pieces = [piece for word in command.words for piece in word]
        if (
            command.kind != "simple"
            or not words
            or ASSIGNMENT.match(words[0])
            or words[0] in ("export", "time", "!")
        ):
            # Here quoting decides what is a keyword, an assignment or a pattern.
            words.append(repr([[(p.quoted, len(p.text)) for p in word] for word in command.words]))
        elif self._ordinary and not any(word.startswith("-") and _ACTIVE.search(word) for word in words):
            # A variable could hold `--`, so no option moves past one.
            ordered = any(piece.kind != "text" and piece.text != "HOME" for piece in pieces)
            words = canonical_words(words, ordered=ordered)
        redirects = [
            (r.descriptor or _DEFAULT_DESCRIPTOR.get(r.operator[0]), r.operator, self._word(r.word))
            for r in command.redirects
        ]
        return [command.kind, words, [self.script(body) for body in command.bodies], redirects]

    def _word(self, word: Word) -> str:
        first = word[0] if word else Piece("text", "")
        at_home = first.text.startswith("~/") or (first.text == "~" and len(word) == 1)
        if self._ordinary and at_home and first.kind == "text" and not first.quoted:
            word = (Piece("variable", "HOME"), Piece("text", first.text[1:]), *word[1:])
        if any(p.kind == "text" and not p.quoted and re.search(r"[{\[~]", p.text) for p in word):
            # Within braces or brackets, and after a tilde, any quote changes the meaning.
            return "".join(f"\\'{self._piece(p)}\\'" if p.quoted else self._piece(p) for p in word)
        spelt = "".join(map(self._piece, word))
        vanishes = all(p.kind != "text" or not p.text for p in word) and spelt not in ("", "${HOME}")
        return spelt + "\\'" * (vanishes and any(p.quoted for p in word))

    def _piece(self, piece: Piece) -> str:
        if piece.kind == "text":
            return _ACTIVE.sub(r"\\\g<0>", piece.text) if piece.quoted else piece.text.replace("$", "\\$")
        if piece.kind == "variable" and piece.text == "HOME" and self._ordinary:
            return "${HOME}"
        # Digested, as JSON within JSON would double in length at each level.
        nested = json.dumps([piece.kind, piece.text, piece.quoted, self.script(piece.body)])
        return f"$({hashlib.sha256(nested.encode()).hexdigest()})"
