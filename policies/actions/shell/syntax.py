"""Parses a shell script. It carries on past a syntax error, since bash runs the lines before one."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from gatewright.policies.actions.shell import grammar
from gatewright.policies.actions.shell.budget import Budget
from gatewright.policies.actions.shell.nodes import Command, Piece, Pipeline, Redirect, Script, Word, bare

_BLANK = re.compile(r"(?:[ \t]++|\\\n)*+(?:#[^\n]*+)?")
_KEYWORD = re.compile(r"(?:[a-z]{2,8}|[{}!]|\[\[|\]\])(?=[ \t\n;&|()<>]|\Z)|;;&?|;&|\(\(?|\)")
_JOINER = re.compile(r"&&|\|\||&|;(?![;&])")
_PIPE = re.compile(r"\|&|\|(?!\|)")
_REDIRECT = re.compile(r"(\d{0,9})(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|[<>](?!\())")
_PARENTHESES = re.compile(r"\([ \t]*\)")
_TEST_OPERATOR = re.compile(r"&&|\|\||[()|\n]|[<>](?!\()")
_CASE_END = re.compile(r";;&?|;&")
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*+|[\d@*#?$!-])|\{([A-Za-z_]\w*+|\d++|[@*#?$!])\})", re.ASCII)
_SINGLE = re.compile(r"'([^']*+)(')?")
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*+)(')?", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*+)(`)?", re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8})|(.))", re.DOTALL
)
_ESCAPED = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";&", ";;&"})
# By what ends the text: its ordinary characters, and those that a backslash escapes in it.
_CONTEXTS = {
    " \t\n;&|()<>": (re.compile(r"[^ \t\n;&|()<>\\'\"$`]++"), None),
    '"': (re.compile(r'[^"\\$`]++'), '"\\$`'),
    "}": (re.compile(r"[^}\\'\"$`]++"), None),
    "()": (re.compile(r"[^()\\'\"$`]++"), None),
    "": (re.compile(r"[^\\$`]++"), "\\$`"),
}


def parse(text: str, budget: Budget) -> tuple[Script, bool]:
    """The script, and whether it was understood."""
    reader = _Reader(text, budget)
    script = reader.script(())
    return script, reader.sure and "\0" not in text and grammar.confirms(text, reader.starts)


def unescape(text: str) -> str:
    """As `$'…'` and `printf` do."""

    def character(found: re.Match[str]) -> str:
        if found[3]:
            return _ESCAPED.get(found[3], found[0])
        return chr(int(found[1], 8) & 0xFF if found[1] else min(int(found[2][1:], 16), 0x10FFFF))

    return _ESCAPE.sub(character, text)


class _Reader:
    def __init__(self, text: str, budget: Budget) -> None:
        self._text, self._at, self._budget = text, 0, budget
        self._heredocs: list[Redirect] = []
        self.starts: set[int] = set()  # of every word
        self.sure = True

    def script(self, until: Collection[str]) -> Script:
        pipelines = []
        with self._budget.deeper():
            while self._next_line() and (keyword := self._keyword()) not in until:
                start = self._at
                if keyword not in _CLOSERS:
                    pipelines.append(self._pipeline())
                if self._at == start:
                    self._budget.spend()
                    self._at, self.sure = start + max(len(keyword), 1), False
        return tuple(pipelines)

    def _pipeline(self) -> Pipeline:
        negated = False
        while (keyword := self._keyword()) in ("!", "time", "coproc"):
            self.starts.add(self._at)
            self._accept(keyword)
            negated ^= keyword == "!"
            self.sure &= keyword != "coproc"
            if keyword == "time":
                self._take(re.compile(r"(?:-p[ \t]+)?(?:--[ \t])?"))
        commands = [self._command()]
        while pipe := self._take(_PIPE):
            if pipe[0] == "|&":
                last, both = commands.pop(), Redirect("2", ">&", (Piece("text", "1"),))
                commands.append(Command(last.kind, last.words, last.bodies, (*last.redirects, both)))
            self._next_line()
            commands.append(self._command())
        joiner = self._take(_JOINER)
        return Pipeline(tuple(commands), negated, joiner[0] if joiner else ";")

    def _command(self) -> Command:
        self._budget.spend()
        words: list[Word] = []
        bodies: list[Script] = []
        redirects: list[Redirect] = []
        match kind := self._keyword():
            case "(" | "((" | "{":
                self._at += 1
                self.sure &= kind != "(("  # arithmetic, or two subshells
                kind, bodies = kind[0], [self._block("}" if kind == "{" else ")")]
            case "if":
                while self._accept("if") or self._accept("elif"):
                    bodies += [self._block("then"), self.script(("elif", "else", "fi"))]
                    if self._keyword() != "elif":
                        break
                self._accept("else")
                bodies.append(self._block("fi"))
            case "while" | "until":
                self._accept(kind)
                bodies = [self._block("do"), self._block("done")]
            case "for" | "select":
                self._accept(kind)
                words = list(iter(self._word, ()))
                self._take(_JOINER)
                head = self._block("do")  # empty, unless the loop counts in the manner of C
                self.sure &= kind == "for" and not head
                kind, bodies = "for", [head + self._block("done")]
            case "case":
                self._case(words, bodies)
            case "[[":
                self._test(words)
            case "function":
                self._accept(kind)
                return self._function(self._word())
            case _:
                return self._simple()
        while redirect := self._redirect():
            redirects.append(redirect)
        return Command(kind, tuple(words), tuple(bodies), tuple(redirects))

    def _simple(self) -> Command:
        words: list[Word] = []
        redirects: list[Redirect] = []
        while part := self._redirect() or self._word():
            if isinstance(part, Redirect):
                redirects.append(part)
            elif bare(part).endswith("=") and self._text.startswith("(", self._at):
                self._at, self.sure = self._at + 1, False
                words.append((*part, Piece("murky", "(…)", inside=self._enclosed("()"))))
            else:
                words.append(part)
        if self._text.startswith("(", self._at):
            if len(words) == 1 and _PARENTHESES.match(self._text, self._at):
                return self._function(words[0])
            self.sure = False
        return Command("simple", tuple(words), (), tuple(redirects))

    def _function(self, name: Word) -> Command:
        self.sure = False
        self._take(_PARENTHESES)
        self._next_line()
        with self._budget.deeper():
            return Command("function", (name,), ((Pipeline((self._command(),), False, ";"),),))

    def _case(self, words: list[Word], bodies: list[Script]) -> None:
        self._accept("case")
        words.append(self._word())
        self._next_line()
        self._expect("in")
        while self._next_line() and not self._accept("esac"):
            self._accept("(")
            words.append(self._word())
            while self._take(_PIPE):
                words.append(self._word())
            self._expect(")")
            bodies.append(self.script((";;", ";&", ";;&", "esac")))
            ending = self._take(_CASE_END)
            self.sure &= not ending or ending[0] == ";;"
            words.append((Piece("text", ")"),))

    def _test(self, words: list[Word]) -> None:
        self._accept("[[")
        while not self._accept("]]"):
            self._budget.spend()
            operator = self._take(_TEST_OPERATOR)
            if not (word := (Piece("text", operator[0]),) if operator else self._word()):
                self.sure = False
                return
            words.append(word)

    def _block(self, closer: str) -> Script:
        script = self.script((closer,))
        self._expect(closer)
        return script

    def _redirect(self) -> Redirect | None:
        if not (found := self._take(_REDIRECT)):
            return None
        redirect = Redirect(found[1], found[2], self._word())
        self.sure &= bool(redirect.word)
        if found[2] in ("<<", "<<-"):
            self._heredocs.append(redirect)
        return redirect

    def _read_heredoc(self, redirect: Redirect) -> None:
        self.sure &= all(piece.kind == "text" for piece in redirect.word)
        delimiter = "".join(p.text if p.kind == "text" else f"${p.text}" for p in redirect.word)
        literal = any(piece.quoted for piece in redirect.word)
        line = re.compile(r"([^\n]*+)\n?" if literal else r"((?:[^\n\\]++|\\.?)*+)\n?", re.DOTALL)
        lines = []
        while self._at < len(self._text) and (found := line.match(self._text, self._at)):
            self._at = found.end()
            text = found[1] if literal else found[1].replace("\\\n", "")
            if (text := text.lstrip("\t") if redirect.operator == "<<-" else text) == delimiter:
                break
            lines.append(text + "\n")
        if literal:
            redirect.word = (Piece("text", "".join(lines), True),)
        else:
            with self._reading("".join(lines)) as body:
                redirect.word = body._pieces("")
            # tree-sitter overlooks some substitutions here, so it cannot vouch for any.
            self.sure &= all(piece.kind in ("text", "variable") for piece in redirect.word)

    def _word(self) -> Word:
        self._take(_BLANK)
        self.starts.add(self._at)
        return self._pieces(" \t\n;&|()<>")

    def _pieces(self, enders: str) -> Word:
        ordinary, escapable = _CONTEXTS[enders]
        quoted, text = escapable is not None, self._text
        pieces: list[Piece] = []
        while (at := self._at) < len(text):
            first, second = text[at], text[at + 1 : at + 2]
            if found := ordinary.match(text, at):
                self._at = found.end()
                pieces.append(Piece("text", found[0], quoted))
            elif first in "<>" and second == "(":
                pieces.append(self._substitution(Piece("process", first)))
            elif first in enders:
                break
            elif first == "\\":
                self._at += 2
                kept = not second or (escapable is not None and second not in escapable)
                if second != "\n":
                    pieces.append(Piece("text", first + second if kept else second, True))
                else:  # it can join the halves of any token, and only those of plain words are put together
                    self.sure &= not pieces or pieces[-1].kind == "text"
            elif first == '"' or (first + second == '$"' and not quoted):
                self._at = text.index('"', at) + 1
                pieces += self._enclosed('"') or [Piece("text", "", True)]
            else:
                pieces.append(self._special(first + second, quoted))
            self._budget.spend()
        return _merged(pieces)

    def _special(self, opening: str, quoted: bool) -> Piece:
        text, start = self._text, self._at
        if not quoted and (found := _SINGLE.match(text, start) or _ANSI.match(text, start)):
            self._at, self.sure = found.end(), self.sure and bool(found[2])
            if opening != "$'":
                return Piece("text", found[1], True)
            self.sure &= "\\c" not in found[1] and unescape(found[1]).isascii()
            return Piece("text", unescape(found[1]).partition("\0")[0], True)
        if found := _BACKTICKS.match(text, start):
            self._at, self.sure = found.end(), self.sure and bool(found[2]) and "\\" not in found[1]
            with self._reading(re.sub(r"\\([\\$`])", r"\1", found[1])) as inner:
                body = inner.script(())
            self.starts.update(start + 1 + at for at in inner.starts)
            return Piece("output", "$(…)", quoted, body)
        if found := _VARIABLE.match(text, start):
            self._at = found.end()
            return Piece("variable", found[1] or found[2], quoted)
        if opening == "$(":
            self.sure &= not text.startswith("$((", start)
            return self._substitution(Piece("output", "$(…)", quoted))
        if opening == "${":
            self._at += 2
            inside = self._enclosed("}")
            return Piece("murky", text[start : self._at], quoted, inside=inside)
        self._at += 1
        self.sure &= opening not in ("$[", "$\\")
        return Piece("text", "$", quoted)

    def _substitution(self, piece: Piece) -> Piece:
        self._at += 2
        waiting, self._heredocs = self._heredocs, []
        body = self._block(")")
        self.sure &= not self._heredocs
        self._heredocs = waiting
        return Piece(piece.kind, piece.text, piece.quoted, body)

    def _enclosed(self, enders: str) -> Word:
        with self._budget.deeper():
            pieces = self._pieces(enders)
        self.sure &= self._at < len(self._text)
        self._at = min(self._at + 1, len(self._text))
        return pieces

    @contextmanager
    def _reading(self, text: str) -> Iterator["_Reader"]:
        with self._budget.deeper():
            yield (reader := _Reader(text, self._budget))
        self.sure &= reader.sure

    def _next_line(self) -> bool:
        """Skip to the next token. False at the end of the script."""
        while self._take(_BLANK) and self._text.startswith("\n", self._at):
            self._at += 1
            waiting, self._heredocs = self._heredocs, []
            for redirect in waiting:
                self._read_heredoc(redirect)
        return self._at < len(self._text)

    def _keyword(self) -> str:
        self._take(_BLANK)
        found = _KEYWORD.match(self._text, self._at)
        return found[0] if found else ""

    def _accept(self, keyword: str) -> bool:
        if there := self._keyword() == keyword:
            self._budget.spend()
            self._at += len(keyword)
        return there

    def _expect(self, keyword: str) -> None:
        if not self._accept(keyword):
            self._budget.spend()
            self.sure = False

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if blank := _BLANK.match(self._text, self._at):
            self._at = blank.end()
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found


def _merged(pieces: list[Piece]) -> Word:
    """Unquoted text that a line continuation had split is one piece again."""
    merged: list[Piece] = []
    for piece in pieces:
        if merged and bare((piece,)) and bare((merged[-1],)):
            piece = Piece("text", merged.pop().text + piece.text)
        merged.append(piece)
    return tuple(merged)
