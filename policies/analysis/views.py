"""A policy's own copy of `verdict.lp` and of its ASP rules, so that several can judge one call."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import clingo
from clingo import ast

from gatewright.policies.analysis.automata import TooIntricateError
from gatewright.policies.asp.extensions import NAMES, read_extensions
from gatewright.policies.asp.program import compile_rules
from gatewright.policies.asp.solver import inputs
from gatewright.policies.asp.trial import try_grounding
from gatewright.policies.call import VERDICTS, UndecidableError
from gatewright.policies.language.rules import Rulebook
from gatewright.policies.matching.facts import asp_string

_INPUTS = frozenset(f"{name}/1" for name in (*NAMES, "session", "flag"))
_SHARED = _INPUTS | {"governed/0", "part/2", "guessed/1", "unknown/1", "tree/1", "in/3"}
_SHARED |= {"true/2", "holds/1", "fails/1", "leans/1", "may_lean/1"}
_FILES = (Path(__file__).with_name("facts.lp"), Path(__file__).parent.parent / "asp" / "verdict.lp")
_AGGREGATES = (ast.ASTType.Aggregate, ast.ASTType.BodyAggregate, ast.ASTType.ConditionalLiteral)


class View:
    """An uncertain named match has two readings, and the gate takes the stricter verdict.

    One copy, free to read it either way, finds every refusal. To find what is allowed takes `every_reading`.
    """

    def __init__(self, name: str, rulebook: Rulebook, *, every_reading: bool = False) -> None:
        self.name, self.rulebook = name, rulebook
        self.extensions = read_extensions(rulebook.asp, rulebook.matches)
        self._rules = [each for rule in self.extensions.statements for each in rule.unpool()]
        self._readings = _readings(sorted(self.extensions.matches)) if every_reading else [None]
        self.prefixes = [f"{name}{number or ''}'" for number in range(len(self._readings))]

    def text(self) -> Iterator[str]:
        facts = compile_rules(self.rulebook, self.extensions.matches).splitlines()
        for prefix, taken in zip(self.prefixes, self._readings, strict=True):
            yield from (prefix + fact for fact in facts)
            yield _meaning(prefix)
            yield from (_own_rule(rule, prefix) for rule in self._rules)
            yield f"says({self.name},V) :- {prefix}_verdict(V)."
            yield f"reason({self.name},V,R) :- {prefix}_verdict(V), {prefix}_because(R)."
            for name in self.extensions.matches if taken is not None else ():
                sign = "not " if name in (taken or ()) else ""
                yield f":- {prefix}_open({asp_string(name)}), {sign}{prefix}_taken({asp_string(name)})."

    def try_with(self, names: Sequence[str]) -> None:
        """A policy is only known to ground in time with the few names that one call brings."""
        try:
            if self.extensions.ranged & NAMES:
                try_grounding(self.extensions.texts, [*inputs(self.extensions, self.rulebook), *names])
        except UndecidableError:
            raise TooIntricateError from None

    def names(self, key: str) -> tuple[set[str], bool]:
        """The names that `tool`, or another such input, is compared with, and whether it could be any."""
        terms = [atom.arguments[0] for atom in self._atoms() if _signature(atom) == f"{key}/1"]
        varies = any(term.ast_type != ast.ASTType.SymbolicTerm for term in terms)
        nodes = [node for rule in self._rules for node in _nodes(rule)] if varies else terms
        symbols = [node.symbol for node in nodes if node.ast_type == ast.ASTType.SymbolicTerm]
        return {symbol.string for symbol in symbols if symbol.type == clingo.SymbolType.String}, varies

    @property
    def reads_verdicts(self) -> bool:
        read = (atom for rule in self._rules for literal in rule.body for atom in _atoms(literal))
        return any(atom.name in VERDICTS for atom in read)

    @property
    def weighs_names(self) -> bool:
        """Whether the rules could count or order names, so that a few strangers cannot stand for all."""
        nodes = [node for rule in self._rules for node in _nodes(rule)]
        equalities = (ast.ComparisonOperator.Equal, ast.ComparisonOperator.NotEqual)
        orders = any(n.ast_type == ast.ASTType.Guard and n.comparison not in equalities for n in nodes)
        varying = [a for a in self._atoms() if _signature(a) == "did/1" and not _is_constant(a)]
        weighs = orders or len(varying) > 1 or any(node.ast_type in _AGGREGATES for node in nodes)
        return weighs and any(self.names(key)[1] for key in NAMES)

    @property
    def is_determined(self) -> bool:
        """Whether every call has just one answer set: there is no choice, and no recursion through `not`."""
        needs: dict[str, set[str]] = {}
        denials: set[tuple[str, str]] = set()
        for rule in self._rules:
            if rule.head.ast_type != ast.ASTType.Literal or _negates(rule):
                return False
            for head, literal in itertools.product(map(_signature, _atoms(rule.head)), rule.body):
                read = set(map(_signature, _atoms(literal)))
                needs.setdefault(head, set()).update(read)
                if any(n.ast_type in _AGGREGATES or getattr(n, "sign", 0) for n in _nodes(literal)):
                    denials.update((head, each) for each in read)
        return not any(head in _needed_by(denied, needs) for head, denied in denials)

    def _atoms(self) -> list[ast.AST]:
        return [atom for rule in self._rules for atom in _atoms(rule)]


class _Renamer(ast.Transformer):
    def __init__(self, prefix: str, shared: frozenset[str]) -> None:
        self._prefix, self._shared = prefix, shared

    def visit_SymbolicAtom(self, atom: ast.AST) -> ast.AST:
        return atom.update(symbol=self._renamed(atom.symbol))

    def _renamed(self, term: ast.AST) -> ast.AST:
        if term.ast_type == ast.ASTType.UnaryOperation:
            return term.update(argument=self._renamed(term.argument))
        if term.ast_type == ast.ASTType.Pool:
            return term.update(arguments=[*map(self._renamed, term.arguments)])
        return term if _signature(term) in self._shared else term.update(name=self._prefix + term.name)


@functools.cache
def _template() -> str:
    statements: list[ast.AST] = []
    ast.parse_files([*map(str, _FILES)], statements.append)
    rename = _Renamer("view'", _SHARED)
    return "\n".join(str(rename(rule)) for rule in statements if rule.ast_type == ast.ASTType.Rule)


def _meaning(prefix: str) -> str:
    return _template().replace("view'", prefix)


def _own_rule(rule: ast.AST, prefix: str) -> str:
    """A constraint that is broken leaves no answer set, for which the gate refuses the call."""
    renamed = _Renamer(prefix, _INPUTS)(rule)
    head = rule.head
    if head.ast_type == ast.ASTType.Literal and str(head) == "#false":
        return f'{prefix}_says(deny,"gatewright/error") :- {"; ".join(map(str, renamed.body)) or "#true"}.'
    return str(renamed)


def _readings(names: Sequence[str]) -> list[Sequence[str] | None]:
    """Leaving some out only lets more calls seem allowed."""
    mixed = [[name] for name in names] if len(names) == 2 else []
    return [(), *mixed, names] if names else [None]


def _negates(rule: ast.AST) -> bool:
    """`-p` beside `p`, and a head such as `not p` or `1 < 0`, are constraints in disguise."""
    atoms = (node for node in _nodes(rule) if node.ast_type == ast.ASTType.SymbolicAtom)
    is_plain = str(rule.head) == "#false" or (not rule.head.sign and any(True for _ in _atoms(rule.head)))
    return not is_plain or any(atom.symbol.ast_type == ast.ASTType.UnaryOperation for atom in atoms)


def _needed_by(signature: str, needs: dict[str, set[str]]) -> list[str]:
    found = [signature]
    for each in found:
        found += needs.get(each, set()).difference(found)
    return found


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for key in node.child_keys:
        children = getattr(node, key)
        for child in [children] if isinstance(children, ast.AST) else children or []:
            yield from _nodes(child)


def _atoms(node: ast.AST) -> Iterator[ast.AST]:
    symbols = (each.symbol for each in _nodes(node) if each.ast_type == ast.ASTType.SymbolicAtom)
    return (symbol for symbol in symbols if symbol.ast_type == ast.ASTType.Function)


def _is_constant(atom: ast.AST) -> bool:
    return bool(atom.arguments[0].ast_type == ast.ASTType.SymbolicTerm)


def _signature(atom: ast.AST) -> str:
    return f"{atom.name}/{len(atom.arguments)}"
