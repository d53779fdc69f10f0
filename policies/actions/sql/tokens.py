"""Splits SQL into tokens and statements, as the database would.

A parser that misplaces the end of one comment or string misses all that follows, and sqlglot's
tokenizer knows nothing of executable comments or server settings. It only sees what was cut here.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from gatewright.policies.actions.sql.dialects import Dialect
from gatewright.policies.call import UndecidableError

MAX_TOKENS = 250_000
MAX_READINGS = 32

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_EXECUTABLE = re.compile(r"/\*(M?)!(\d{5,6})?")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
ODD_SPACE = re.compile(r"[^\S \t\n\r\f]|[\0\ufeff\u200b]")


class Token(NamedTuple):
    kind: Literal["word", "name", "string", "number", "variable", "symbol", "unclosed"]
    text: str
    value: str  # without its quotes
    key: str  # a word in capitals, or a symbol; else the kind, in angle brackets
    spaced: bool  # space or a comment comes before it


Statement = tuple[Token, ...]


class Lexer:
    """Counts tokens over all the readings of one text."""

    def __init__(self) -> None:
        self._count = 0

    def spend(self, tokens: int) -> None:
        self._count += tokens
        if self._count > MAX_TOKENS:
            raise UndecidableError(f"reading the SQL takes more than {MAX_TOKENS:,} tokens")

    def readings(self, text: str, dialect: Dialect) -> Iterator[list[Statement]]:
        """The usual reading first, then those of servers of another version or setting."""
        texts = dict.fromkeys([text, text.partition("\0")[0], ODD_SPACE.sub(" ", text)])
        modes = dialect.escaping if "\\" in text else dialect.escaping[:1]
        servers = _servers(text) if dialect.grammar == "mysql" else [frozenset[str]()]
        if len(texts) * len(modes) * len(servers) > MAX_READINGS:
            raise UndecidableError(f"the SQL can be read in more than {MAX_READINGS} ways")
        for variant in texts:
            for escaping in modes:
                for executed in servers:
                    statements = _split(self._tokens(variant, dialect, escaping, executed))
                    yield statements if escaping == modes[0] else list(filter(_could_run, statements))

    def _tokens(
        self, text: str, dialect: Dialect, escaping: str, executed: frozenset[str]
    ) -> Iterator[Token]:
        pattern = _pattern(dialect, escaping)
        at, spaced, executing = 0, False, False
        while match := pattern.match(text, at):
            self.spend(1)
            kind, start, at = match.lastgroup, at, match.end()
            if executing and text.startswith("*/", start):
                at, spaced, executing = start + 2, True, False
            elif kind == "comment":
                if (mark := _EXECUTABLE.match(text, start)) and mark[0] in executed:
                    at, executing = mark.end(), True
                else:
                    at = _comment_end(text, at, nested=dialect.nested_comments)
                spaced = True
            elif kind == "space":
                spaced = True
            else:
                if kind == "dollar":
                    end = text.find(match[0], at)
                    body, at = (text[at:end], end + len(match[0])) if end >= 0 else ("", len(text))
                    kind = "string" if end >= 0 else "unclosed"
                    yield Token(
                        "string" if end >= 0 else "unclosed", text[start:at], body, f"<{kind}>", spaced
                    )
                else:
                    yield _token(str(kind), match[0], escaping, spaced)
                spaced = False


def _servers(text: str) -> list[frozenset[str]]:
    """The sets of `/*!50700` marks that some version of MySQL or MariaDB would execute."""
    marks = {match[0]: (bool(match[1]), int(match[2] or 0)) for match in _EXECUTABLE.finditer(text)}
    versions = sorted({version for _, version in marks.values()} | {0}, reverse=True)[: MAX_READINGS + 1]
    return list(
        dict.fromkeys(
            frozenset(mark for mark, (own, since) in marks.items() if since <= version and own <= mariadb)
            for version in versions
            for mariadb in (True, False)
        )
    )


def _could_run(statement: Statement) -> bool:
    keys = [token.key for token in statement]
    return "<unclosed>" not in keys and "\\" not in keys and keys.count("(") == keys.count(")")


def _split(tokens: Iterator[Token]) -> list[Statement]:
    statements: list[list[Token]] = [[]]
    for token in tokens:
        if token.key == ";":
            statements.append([])
        else:
            statements[-1].append(token)
    return [tuple(statement) for statement in statements if statement]


def _comment_end(text: str, at: int, *, nested: bool) -> int:
    if not nested:
        return end + 2 if (end := text.find("*/", at)) >= 0 else len(text)
    depth = 1
    for edge in _COMMENT_EDGE.finditer(text, at):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return len(text)


def _quoted(opening: str, *, escaping: bool) -> str:
    closing = r"\]" if opening == "[" else opening
    inside = rf"[^{closing}\\]++|\\." if escaping else f"[^{closing}]++"
    return f"{re.escape(opening)}(?:{inside}|{closing}{closing})*+{closing}"


@cache
def _pattern(dialect: Dialect, escaping: str) -> re.Pattern[str]:
    strings = [f"(?:[NnXxBb]|[Uu]&)?{_quoted(q, escaping=q in escaping)}" for q in dialect.strings]
    names = [_quoted(q, escaping=q in escaping) for q in dialect.names]
    variable = rf"@@?[\w$]+|\$\w+|\?\d*|:[{_LETTER}]\w*"
    match dialect.grammar:
        case "postgres" | "redshift" | "duckdb":
            escaped = _quoted("'", escaping=True)
            strings.insert(
                0, rf"[Ee]{escaped}(?:(?:[ \t\f]|--[^\r\n]*+)*+[\r\n](?:\s|--[^\r\n]*+)*+{escaped})*+"
            )
            variable = rf"\$\d+|\?|:[{_LETTER}]\w++(?![$'\x80-\U0010ffff])"
        case "sqlite":
            names[-1] = r"\[[^\]]*+\]"
            variable = rf"[$@:#](?:[{_LETTER}\d$]|::)++(?:\([^ \t-\r)]*+\)?)?|\?\d*"  # Tcl's `$a(')`
        case "oracle":
            strings.insert(
                0, r"[Nn]?[Qq]'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<edge>[^\s[({<]).*?(?P=edge)|.*)(?:'|\Z)"
            )
        case "bigquery":
            strings[:0] = [rf"{q}{{3}}(?:[^\\]|\\.)*?(?:{q}{{3}}|\\?\Z)" for q in dialect.strings]
    kinds = {
        "space": rf"(?:[ \t\n\r\f]++|{dialect.line_comment})++",
        "comment": r"/\*",
        "dollar": rf"\$(?:[{_LETTER}][{_LETTER}\d]*+)?\$" if dialect.dollar_quotes else "(?!)",
        "string": "|".join(strings),
        "name": "|".join(names),
        "unclosed": f"[{re.escape(dialect.strings + dialect.names)}].*",
        "word": rf"[{_LETTER}][{_LETTER}\d$]*+",
        "number": r"0[Xx][0-9A-Fa-f]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][+-]?[0-9]+)?",
        "variable": variable,
        "symbol": r"::|.",
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.DOTALL)


def _token(kind: str, text: str, escaping: str, spaced: bool) -> Token:
    match kind:
        case "word":
            return Token("word", text, text, text.upper() if text.isascii() else text, spaced)
        case "symbol":
            return Token("symbol", text, text, text, spaced)
        case "string":
            return Token("string", text, _unquote(text, escaping), "<string>", spaced)
        case "name":
            return Token("name", text, text[1:-1].replace(text[-1] * 2, text[-1]), "<name>", spaced)
        case "number":
            return Token("number", text, text, "<number>", spaced)
        case "variable":
            return Token("variable", text, text, "<variable>", spaced)
    return Token("unclosed", text, text, "<unclosed>", spaced)


def _unquote(text: str, escaping: str) -> str:
    quote = text[-1]
    prefix, _, body = text[:-1].partition(quote)
    body = body.replace(quote * 2, quote)
    match prefix.upper():
        case "E":
            return re.sub(
                r"(?s)\\(x[\dA-Fa-f]{1,2}|u[\dA-Fa-f]{4}|U0000[\dA-Fa-f]{4}|[0-7]{1,3}|.)", _escape, body
            )
        case "U&":
            return re.sub(r"\\(?:\+00)?([\dA-Fa-f]{4})", lambda match: chr(int(match[1], 16)), body)
        case "Q" | "NQ":
            return body[1:-1]
    return re.sub(r"(?s)\\(.)", _escape, body) if quote in escaping else body


def _escape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8) % 256)
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "b": "\b"}.get(code, code)
