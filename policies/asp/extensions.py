"""Parses users' own `.lp` files, and turns what clingo only warns of into load errors."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import clingo
from clingo import ast

from gatewright.policies.asp.trial import try_reading
from gatewright.policies.call import FLAGS, KINDS, LABELS, VERDICTS, UndecidableError
from gatewright.policies.language.document import did_you_mean
from gatewright.policies.language.rules import AspFile
from gatewright.policies.language.sources import PolicyError
from gatewright.policies.matching.facts import asp_string

NAMES = frozenset({"tool", "server", "task", "did"})  # the inputs that carry a caller's own strings

_INPUTS = NAMES | {"effect", "session", "flag", "match"}
_INTERNAL = {"governed": 0, "call": 1, "maybe_call": 1, "part": 2, "guessed": 1, "unknown": 1, "target": 2}
_INTERNAL |= {"maybe_target": 2, "rego": 1}
_QUIET = re.compile(r'"(?:[^"\\\n]|\\["\\n])*"|%\*.*?\*%|%[^\n]*', re.DOTALL)
_DIRECTIVE = re.compile(
    r"#(include|script|external|program|const|theory|minimi[sz]e|maximi[sz]e|edge)\b|:~|@"
)


class Extensions(NamedTuple):
    statements: Sequence[ast.AST] = ()
    reads: frozenset[str] = frozenset()  # the inputs that they use
    matches: frozenset[str] = frozenset()  # the named matches that they ask about
    files: str = ""
    texts: Sequence[str] = ()
    spelt: frozenset[str] = frozenset()  # the names and rules that they ask about, such as `tool("a")`
    ranged: frozenset[str] = frozenset()  # the predicates of which they ask about any, as in `tool(T)`


class _Use(NamedTuple):
    name: str
    arguments: Sequence[ast.AST]
    derived: bool
    where: str
    tested: bool = True  # its truth matters to the rule, as it does in any head but a plain one

    @property
    def signature(self) -> str:
        return f"{self.name}/{len(self.arguments)}"


def read_extensions(files: Sequence[AspFile], matches: Collection[str]) -> Extensions:
    statements = [(file.path, statement) for file in files for statement in _parse(file)]
    uses = [use for path, statement in statements for use in _uses(statement, path)]
    derived = {use.signature for use in uses if use.derived} | {f"{name}/1" for name in (*_INPUTS, *VERDICTS)}
    read = {use.signature for use in uses if not use.derived} | {f"{name}/1" for name in VERDICTS}
    for use in uses:
        _check_name(use, derived, read)
        if len(use.arguments) == 1:
            _check_argument(use, matches)
    named = (use._replace(name=use.name.lstrip("-")) for use in uses if use.tested or use.name[0] == "-")
    asked = [use for use in named if len(use.arguments) == 1 and use.name in (*NAMES, *VERDICTS)]
    return Extensions(
        [statement for _, statement in statements],
        frozenset(use.name for use in uses) & _INPUTS,
        frozenset(name for use in uses if use.signature == "match/1" for name in _meant(use, matches)),
        ", ".join(str(file.path) for file in files),
        [file.text for file in files],
        frozenset(f"{use.name}({use.arguments[0].symbol})" for use in asked if _is_spelt(use)),
        frozenset(use.name for use in asked if not _is_spelt(use)),
    )


def _is_spelt(use: _Use) -> bool:
    return bool(use.arguments[0].ast_type == ast.ASTType.SymbolicTerm)


def _meant(use: _Use, matches: Collection[str]) -> Collection[str]:
    [term] = use.arguments
    if term.ast_type != ast.ASTType.SymbolicTerm:
        return matches
    return [name for name in matches if asp_string(name) == str(term.symbol)]


def _parse(file: AspFile) -> list[ast.AST]:
    code = _QUIET.sub(lambda quiet: "\n" * quiet[0].count("\n"), file.text)
    if refused := _DIRECTIVE.search(code) or re.search(r"[^\x00-\x7f]", code):
        line = code.count("\n", 0, refused.start()) + 1
        raise PolicyError(
            f"{file.path}:{line}: {refused[0]!r} is not allowed here. Policies hold only rules."
        )
    try:
        try_reading(file.text)
    except UndecidableError as error:
        raise PolicyError(f"{file.path}: {error}") from None
    statements: list[ast.AST] = []
    messages: list[str] = []
    try:
        ast.parse_string(file.text, statements.append, logger=lambda _, message: messages.append(message))
        rules = [statement for statement in statements if statement.ast_type == ast.ASTType.Rule]
        _check_safety(rules, messages)
    except RuntimeError as error:
        message = " ".join((messages[0] if messages else str(error)).split())
        raise PolicyError(
            re.sub(r"<string>:(\d+)[-:\d]*", lambda at: f"{file.path}:{at[1]}:", message)
        ) from None
    return rules


def _check_safety(rules: Sequence[ast.AST], messages: list[str]) -> None:
    control = clingo.Control(["--warn=none"], logger=lambda _, message: messages.append(message))
    with ast.ProgramBuilder(control) as builder:
        for rule in rules:
            builder.add(rule)
    control.ground([])


def _uses(rule: ast.AST, path: Path) -> Iterator[_Use]:
    where = f"{path}:{rule.location.begin.line}"
    for unpooled in rule.unpool():
        head = unpooled.head
        plain = head.ast_type == ast.ASTType.Literal and head.sign == ast.Sign.NoSign
        try:
            yield from (use._replace(tested=not plain) for use in _atoms(head, True, where))
            yield from (use for literal in unpooled.body for use in _atoms(literal, False, where))
        except RecursionError:
            raise PolicyError(f"{where}: this rule is nested too deeply") from None


def _atoms(node: ast.AST, derived: bool, where: str) -> Iterator[_Use]:
    if node.ast_type == ast.ASTType.SymbolicAtom:
        term, sign = node.symbol, ""
        while term.ast_type == ast.ASTType.UnaryOperation:
            term, sign = term.argument, "-"
        yield _Use(sign + term.name, term.arguments, derived, where)
        return
    for key in node.child_keys:
        children = getattr(node, key)
        for child in [children] if isinstance(children, ast.AST) else children or []:
            yield from _atoms(child, derived and key != "condition", where)


def _check_name(use: _Use, derived: Collection[str], read: Collection[str]) -> None:
    if use.name.startswith("_") or _INTERNAL.get(use.name) == len(use.arguments):
        raise PolicyError(f"{use.where}: {use.signature} is the gateway's own. Choose another name.")
    if use.derived and use.name in _INPUTS and len(use.arguments) == 1:
        raise PolicyError(f"{use.where}: {use.signature} describes the call, so a rule cannot derive it")
    if use.signature not in derived:
        hint = did_you_mean(use.signature, sorted(derived))
        raise PolicyError(f"{use.where}: nothing derives {use.signature}. {hint}")
    if use.signature not in read and (
        hint := did_you_mean(use.signature, [f"{v}/1" for v in VERDICTS])
    ).endswith("?"):
        raise PolicyError(f"{use.where}: nothing uses {use.signature}, so this rule does nothing. {hint}")


def _check_argument(use: _Use, matches: Collection[str]) -> None:
    [term] = use.arguments
    if term.ast_type != ast.ASTType.SymbolicTerm:
        return
    written = str(term.symbol)
    choices = {"effect": KINDS, "session": LABELS, "flag": FLAGS, "match": [*map(asp_string, matches)]}
    if use.name in choices and written not in choices[use.name]:
        hint = did_you_mean(written, choices[use.name])
        raise PolicyError(f"{use.where}: {use.name}({written}) is never true. {hint}")
    if use.name in NAMES and term.symbol.type != clingo.SymbolType.String:
        raise PolicyError(
            f'{use.where}: {use.name}({written}) is never true. Did you mean {use.name}("{written}")?'
        )
