"""Expands a word as bash does: braces, `~`, variables and substitutions, splitting, then globs."""

import fnmatch
import glob
import itertools
import os
import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from gatewright.policies.actions import view
from gatewright.policies.actions.shell.budget import FILES_PER_STEP, Budget
from gatewright.policies.actions.shell.nodes import Piece, Word
from gatewright.policies.actions.shell.values import State, Value, joined, sources_of
from gatewright.policies.call import DataSource

MAX_SEQUENCE_LENGTH = 64
MAX_PATTERN_LENGTH = 4096

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=", re.ASCII)
_SEQUENCE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})|([a-zA-Z])\.\.([a-zA-Z])")
_WILD = re.compile(r"[*?]|\[.+\]")
_DEFAULT = re.compile(r"(\w+):?([-=?])")


class Expander:
    def __init__(self, budget: Budget, state: State, run: Callable[[Piece], Value]) -> None:
        """`run` follows a substitution, and gives what it writes."""
        self._budget, self.state, self._run = budget, state, run

    def fields(self, word: Word) -> list[Value]:
        found = []
        for alternative in self._braces(word):
            for field in self._split(self._tilde(alternative)):
                found += self._glob(field)
        return found

    def whole(self, word: Word) -> Value:
        """As in an assignment or a heredoc, where nothing is split or globbed."""
        value = joined([self._value(piece) for piece in self._tilde(word)])
        self._budget.spend_on(value.text + value.raw)
        return value

    def variable(self, name: str) -> Value:
        state = self.state
        if (value := state.get(name)) is not None:
            return value
        if name == "HOME":
            return Value(os.path.expanduser("~"))
        if name == "TMPDIR" and os.environ.get(name, "/").startswith("/"):
            return Value(os.environ.get(name, "/tmp"), known=False)
        if name == "PWD" and not state.lost:
            return Value(state.folders[0] if len(state.folders) == 1 else ".")
        # The shell probably has our environment. Only paths are taken from it: the rest may be secret.
        inherited = os.environ.get(name, "") if name not in ("PWD", "OLDPWD", "_") else ""
        usable = name in ("USER", "LOGNAME") or (inherited.startswith("/") and os.path.exists(inherited))
        if usable and inherited:
            return Value(inherited, known=False)
        return Value(f"${name}", known=False, sources=(DataSource("variable", name),))

    def _value(self, piece: Piece) -> Value:
        match piece.kind:
            case "text":
                return Value(piece.text)
            case "variable":
                return self.variable(piece.text)
            case "process":
                held = self._run(piece)
                return Value("/dev/fd/63", holds=held, sources=held.sources)
            case "output":
                output = self._run(piece)
                return output.saying(output.text.rstrip("\n"), output.raw.rstrip("\n"))
        inside = joined([self._value(inner) for inner in piece.inside])
        self._run(piece)
        name = re.match(r"\w*", inside.text)
        guess = self.variable(name[0]) if name and name[0] else inside
        if (default := _DEFAULT.match(inside.text)) and guess.known and guess.text:
            return guess
        sources = sources_of([guess, inside])
        if inside.text.startswith("!"):  # the variable that another one names
            sources += self.variable(self.variable(inside.text[1:]).text).sources
        if default and default[2] != "?" and guess.text.startswith("$"):
            guess = inside.saying(
                re.sub("^~", lambda _: self.variable("HOME").text, inside.text[default.end() :])
            )
        return Value(
            guess.text, known=False, downloaded=guess.downloaded or inside.downloaded, sources=sources
        )

    def _tilde(self, word: Word) -> Word:
        if not word or word[0].kind != "text" or word[0].quoted or "~" not in word[0].text:
            return word
        assignment = ASSIGNMENT.match(word[0].text)
        before = assignment[0] if assignment else ""
        prefix, slash, rest = word[0].text[len(before) :].partition("/")
        if not prefix.startswith("~") or (not slash and len(word) > 1):
            return word
        if name := {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(prefix):
            folder = Piece("variable", name, True)
        elif re.fullmatch(r"~[a-zA-Z_][\w.-]*", prefix, re.ASCII):
            folder = Piece("text", os.path.expanduser(prefix), True)
        else:
            folder = Piece("variable", prefix, True)
        return (Piece("text", before), folder, Piece("text", slash + rest), *word[1:])

    def _braces(self, word: Word) -> Iterator[Word]:
        if not any(piece.kind == "text" and not piece.quoted and "{" in piece.text for piece in word):
            yield word
            return
        pending = [[part for piece in word for part in _at_braces(piece)]]
        while pending:
            self._budget.spend(1 + len(parts := pending.pop()) // 8)
            if alternatives := self._alternatives(parts):
                pending += reversed(alternatives)
            else:
                yield tuple(parts)

    def _alternatives(self, parts: list[Piece]) -> list[list[Piece]]:
        """The words that the leftmost complete pair of braces makes."""
        opened: list[list[int]] = []
        groups = []
        for index, part in enumerate(parts):
            mark = part.text if part.kind == "text" and not part.quoted else ""
            if mark == "{":
                opened.append([index])
            elif mark == "," and opened:
                opened[-1].append(index)
            elif mark == "}" and opened:
                groups.append([*opened.pop(), index])
        for marks in sorted(groups):
            choices = [parts[start + 1 : end] for start, end in itertools.pairwise(marks)]
            if len(choices) == 1:
                choices = [[piece] for piece in _sequence(choices[0])]
            if choices:
                self._budget.spend(len(choices) * (1 + len(parts) // 64))
                return [[*parts[: marks[0]], *choice, *parts[marks[-1] + 1 :]] for choice in choices]
        return []

    def _split(self, word: Word) -> Iterator[list[tuple[Value, bool]]]:
        """Each field, as its parts and whether they are quoted."""
        field: list[tuple[Value, bool]] = []
        separators = self.state.get("IFS")
        for piece in word:
            value = self._value(piece)
            self._budget.spend_on(value.text + value.raw)
            splits = piece.kind != "text" and (not piece.quoted or piece.text == "@")
            if splits and value.lines:
                parts = list(value.lines)
            elif splits and piece.kind != "process":
                blank = f"[{re.escape(separators.text)} \t\n]+" if separators else "[ \t\n]+"
                value = replace(value, known=False) if separators else value
                parts = [value.saying(text) for text in re.split(blank, value.text)]
            else:
                parts = [value]
            self._budget.spend(len(parts) - 1)
            for index, part in enumerate(parts):
                if index and field:
                    yield field
                    field = []
                if part.text or piece.quoted:
                    field.append((part, piece.quoted))
        if field:
            yield field

    def _glob(self, field: list[tuple[Value, bool]]) -> list[Value]:
        value = joined([part for part, _ in field])
        unquoted = "".join("x" if quoted else part.text for part, quoted in field)
        if len(value.text) > MAX_PATTERN_LENGTH or not _WILD.search(unquoted):
            return [value]
        pattern = "".join(glob.escape(part.text) if quoted else part.text for part, quoted in field)
        if "[:" in pattern:  # a class of characters, which `fnmatch` lacks
            pattern, value = re.sub(r"\[[!^]?\[:\w+:\]\]", "?", pattern), replace(value, known=False)
        folders = ("/",) if pattern.startswith("/") else self.state.folders
        names = {name for folder in folders for name in self._matches(pattern.replace("[^", "[!"), folder)}
        return [value.saying(name) for name in sorted(names)] or [value]

    def _matches(self, pattern: str, folder: str) -> list[str]:
        """Not `glob.glob`, which cannot be stopped part of the way through a large tree."""
        found = [""]
        for index, segment in enumerate(pattern.split("/")):
            stems = [f"{path}/" if index else "" for path in found]
            if not _WILD.search(segment):
                found = [stem + segment for stem in stems]
                continue
            hidden = segment.startswith(".") or self.state.get("GLOBIGNORE") is not None
            found = [
                stem + name
                for stem in stems
                for name in fnmatch.filter(self._listing(os.path.join(folder, stem)), segment)
                if hidden or not name.startswith(".")
            ]
            self._budget.spend(len(found) // FILES_PER_STEP)
        return [path for path in found if os.path.lexists(os.path.join(folder, path))]

    def _listing(self, folder: str) -> list[str]:
        try:
            names = os.listdir(folder) if view.is_visible(folder) else []
        except (OSError, ValueError):
            return []
        self._budget.spend(1 + len(names) // 16)
        return names


def _at_braces(piece: Piece) -> list[Piece]:
    if piece.kind != "text" or piece.quoted:
        return [piece]
    return [Piece("text", text) for text in re.split(r"([{,}])", piece.text) if text]


def _sequence(parts: list[Piece]) -> list[Piece]:
    if len(parts) != 1 or parts[0].quoted or parts[0].kind != "text" or ".." not in parts[0].text:
        return []
    if found := _SEQUENCE.fullmatch(parts[0].text):
        first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
        step = 1 if last >= first else -1
        if abs(last - first) < MAX_SEQUENCE_LENGTH and not re.search(r"\b0\d", found[0]):
            return [
                Piece("text", str(n) if found[1] else chr(n), True) for n in range(first, last + step, step)
            ]
    return (
        [Piece("murky", "{…}", True, inside=(Piece("text", "{…}"),))]
        if found or parts[0].text.count("..") == 2
        else []
    )
