"""Reads declarations of tools: those of a policy's `tools`, and of the catalogues."""

from msgspec.structs import replace

from gatewright.policies.actions.declaration import Declaration, Source
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.actions.sql import DIALECTS
from gatewright.policies.call import KINDS, LABELS, Kind
from gatewright.policies.language import contracts
from gatewright.policies.language.document import Node
from gatewright.policies.language.matches import blaming
from gatewright.policies.language.rules import Contract

_KEYS = ("effects", "move", "shell", "sql", "dialect", "folder", "content", "returns")


def read_tool(node: Node, tool: str) -> tuple[Declaration | None, Contract | None]:
    """An entry that is only a contract declares nothing, and so hides no other declaration of the tool."""
    fields = node.mapping(f"the declaration of {tool}", (*_KEYS, *contracts.KEYS))
    if not fields.keys() & contracts.KEYS:
        return read_declaration(node, tool), None
    rest = {key: value for key, value in fields.items() if key in _KEYS}
    declaration = read_declaration(replace(node, value=rest), tool) if rest else None
    return declaration, contracts.read_contract(fields)


def read_declaration(node: Node, tool: str) -> Declaration:
    fields = node.mapping(f"the declaration of {tool}", _KEYS)
    if not fields.keys() & {"effects", "move", "shell", "sql", "returns", "content"}:
        raise node.error(
            f"the declaration of {tool} says nothing. Give it effects, move, shell, sql or returns."
        )
    if "dialect" in fields and "sql" not in fields:
        raise fields["dialect"].error("dialect goes with sql")
    return Declaration(
        effects=_effects(fields["effects"]) if "effects" in fields else None,
        move=_move(fields["move"]) if "move" in fields else None,
        shell=_selector(fields["shell"]) if "shell" in fields else None,
        sql=_selector(fields["sql"]) if "sql" in fields else None,
        dialect=fields["dialect"].choice("dialect", DIALECTS) if "dialect" in fields else None,
        folder=_selector(fields["folder"]) if "folder" in fields else None,
        content=tuple(map(_selector, _items(fields, "content"))),
        returns=frozenset(item.choice("label", LABELS) for item in _items(fields, "returns")),
    )


def _effects(node: Node) -> tuple[tuple[Kind, tuple[Source, ...]], ...]:
    if not isinstance(node.value, dict):
        return tuple((item.choice("effect", KINDS), ()) for item in node.items())
    fields = node.mapping("effects", KINDS)
    return tuple((kind, tuple(map(_source, fields[kind].items()))) for kind in KINDS if kind in fields)


def _move(node: Node) -> tuple[Selector, Selector]:
    ends = node.mapping("move", ("from", "to"))
    if len(ends) != 2:
        raise node.error("move needs both ends, as in {from: $.source, to: $.destination}")
    return _selector(ends["from"]), _selector(ends["to"])


def _source(node: Node) -> Source:
    text = node.text("a target")
    if text.startswith("$"):
        return _selector(node)
    if text.isidentifier():
        raise node.error(f"{text!r} would be the target of every call. For the argument, write $.{text}.")
    return text


def _selector(node: Node) -> Selector:
    with blaming(node):
        return Selector.parse(node.text("a selector"))


def _items(fields: dict[str, Node], key: str) -> list[Node]:
    return fields[key].items() if key in fields else []
