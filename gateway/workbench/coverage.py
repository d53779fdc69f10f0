"""Lists the rules and limits that a policy file defines, each of which its tests should trigger."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import clingo
from clingo import ast

from gatewright.policies import VERDICTS, AspFile, Node, Policy, RegoFile, Sources, parse_yaml

Entry = TypeVar("Entry")

_REGO_HEAD = re.compile(r'^[ \t]*(?:deny|ask)[ \t]+contains[ \t]+"([^"\\\n]+)"', re.MULTILINE)


class Coverable(NamedTuple):
    id: str
    kind: str  # rule, limit, ASP rule or Rego rule
    where: str


def coverable(policy: Policy, file: Path) -> list[Coverable]:
    """Lists the rules and limits. Of ASP and Rego, only the ids that are written out can be known."""
    root = parse_yaml(Sources().text(file), file).mapping("the policy")
    own = {key.lower(): node.items() for key, node in root.items()}
    whole = policy.loaded.whole
    found = [*_listed(own.get("rules", []), "rule"), *_listed(own.get("limits", []), "limit")]
    for program in _last(whole.asp, len(own.get("asp", []))):
        found += _asp_heads(program)
    for rego in _last(whole.rego, len(own.get("rego", []))):
        found += _rego_heads(rego) if isinstance(rego, RegoFile) else ()
    first: dict[tuple[str, str], Coverable] = {}
    for each in found:
        first.setdefault((each.id, each.kind), each)
    return list(first.values())


def _last(entries: Sequence[Entry], count: int) -> Sequence[Entry]:
    """A file's own come after those that it inherits."""
    return entries[len(entries) - count :]


def _listed(nodes: Sequence[Node], kind: str) -> Iterator[Coverable]:
    for node in nodes:
        fields = {key.lower(): value for key, value in node.mapping(kind).items()}
        yield Coverable(fields["id"].text("id"), kind, node.where)


def _asp_heads(file: AspFile) -> Iterator[Coverable]:
    statements: list[ast.AST] = []
    ast.parse_string(file.text, statements.append)
    rules = [rule for each in statements if each.ast_type == ast.ASTType.Rule for rule in each.unpool()]
    for rule in rules:
        term = getattr(getattr(rule.head, "atom", None), "symbol", None)
        if term is None or term.ast_type != ast.ASTType.Function or term.name not in VERDICTS:
            continue
        if len(term.arguments) == 1 and term.arguments[0].ast_type == ast.ASTType.SymbolicTerm:
            symbol = term.arguments[0].symbol
            id = symbol.string if symbol.type == clingo.SymbolType.String else str(symbol)
            yield Coverable(id, "ASP rule", f"{file.path}:{rule.location.begin.line}")


def _rego_heads(file: RegoFile) -> Iterator[Coverable]:
    for head in _REGO_HEAD.finditer(file.text):
        line = file.text.count("\n", 0, head.start()) + 1
        yield Coverable(head[1], "Rego rule", f"{file.path}:{line}")
