"""The catalogue of clients' built-in tools. A client is the server of its own tools, and of no others.

Besides the keys of a policy's `tools`, an entry may name a reader in `actions/built_ins.py`, with its
selectors, or as its `reader` one in `actions/client_tools.py`. `input: hidden` says that the client shows no
hook what it later types into a command. The names under `inert` have no effect, whatever their
arguments say.
"""

import functools
from collections.abc import Collection

from msgspec.structs import replace

from gatewright.policies.actions.built_ins import READERS
from gatewright.policies.actions.client_tools import TOOL_READERS
from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import KINDS, Call
from gatewright.policies.language.catalogue import declaration_for, declarations_for
from gatewright.policies.language.catalogue import entries as server_entries
from gatewright.policies.language.document import Node, parse_yaml
from gatewright.policies.language.sources import SHIPPED
from gatewright.policies.language.tools import read_declaration

CLIENTS = ("claude-code", "codex", "copilot", "cursor", "gemini", "openclaw", "opencode", "vscode")

# The egress door's requests, which go under the name of whichever server made them.
_REQUESTS = {
    f"http:{kind}": Declaration(
        effects=((kind, (Selector.parse("$.url"),)),), content=(Selector.parse("$.*"),)
    )
    for kind in KINDS
    if kind in ("fetch", "send")
}


def catalogued_tool(call: Call) -> Declaration | None:
    """What the catalogues say of a call's tool, on its server and with its arguments."""
    return built_in_tool(call.server, call.tool or "") or declaration_for(call)


def possible_declarations(call: Call, arguments: Collection[str] | None = None) -> list[Declaration]:
    """All that the catalogues could say of the tool, given the names of its `arguments`, or given any."""
    own = built_in_tool(call.server, call.tool or "")
    return [own] if own else declarations_for(call, arguments)


def every_declaration(server: str, tool: str) -> list[Declaration]:
    """All that the catalogues have under this name, whichever server's they are."""
    own = built_in_tool(server, tool)
    return [own] if own else [each for entry in server_entries(tool) for each in entry.declarations]


def built_in_tool(server: str, tool: str) -> Declaration | None:
    return _declaration(server, tool) if server in CLIENTS and tool not in _REQUESTS else _REQUESTS.get(tool)


def built_in_names(client: str) -> list[str]:
    return list(entries(client))


@functools.lru_cache(maxsize=256)
def _declaration(client: str, tool: str) -> Declaration | None:
    if (node := entries(client).get(tool)) is None:
        return None
    if node.value == tool:
        return Declaration(effects=(), content=(Selector.parse("$.*"),))
    fields = node.mapping(tool)
    readers = tuple(
        (name, tuple(tuple(Selector.parse(s.text(name)) for s in group.items()) for group in groups.items()))
        for name, groups in fields.items()
        if name in READERS
    )
    if "reader" in fields:
        readers += ((fields["reader"].choice("reader", tuple(TOOL_READERS)), ()),)
    rest = {key: value for key, value in fields.items() if key not in (*READERS, "reader", "input")}
    declaration = read_declaration(replace(node, value=rest), tool)
    return replace(declaration, readers=readers, hides_input="input" in fields)


@functools.cache
def entries(client: str) -> dict[str, Node]:
    path = SHIPPED / "catalogue" / "clients" / f"{client}.yaml"
    document = parse_yaml(path.read_text(encoding="utf-8"), path).mapping("the catalogue", ["tools", "inert"])
    return {node.text("a tool"): node for node in document["inert"].items()} | document["tools"].mapping(
        "tools"
    )
