"""The catalogue of well-known servers, and which of them a call is to.

A file's `server` says how to know its server: by `names` that users give it (and `other_names`, of servers
that imitate it), by `tools` that no other has, and by `arguments` that few others take. All but the last are
globs. A file with no `server` describes tools that mean the same wherever their arguments have that shape.

A key of `tools` is one or more names. Its value is a declaration, or a list in which the first that fits
applies. Besides the keys of a policy's `tools`, a declaration may have:

- `when`: for each selector, a regex that one of its values must contain, in any letter case.
- `argv`: the command that the server runs. `--option $.name` stands for an option that an argument may give.
- `typed`: what is typed into a running program.
- `loses`: what cannot be had back, or `nothing`.
- `grants: true`, if it lets other people in.
"""

import functools
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from gatewright.policies.actions.arguments import schema_properties
from gatewright.policies.actions.declaration import Declaration, Source
from gatewright.policies.actions.selectors import Selector
from gatewright.policies.call import Call
from gatewright.policies.language.document import Node, parse_yaml
from gatewright.policies.language.sources import SHIPPED
from gatewright.policies.language.tools import read_declaration

_OWN_KEYS = ("when", "argv", "typed", "loses", "grants")
# How much each sign of a server counts. One outweighs all the weaker ones together.
_BY_NAME = 4
_BY_LISTING = 2
_BY_ARGUMENTS = 1


class Server(Struct, frozen=True):
    """How to know a server."""

    names: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


class Entry(Struct, frozen=True):
    """What one file says of a tool."""

    server: Server | None
    declarations: tuple[Declaration, ...]


def declaration_for(call: Call) -> Declaration | None:
    """The declaration that fits the arguments, of the server that the call is most likely to."""
    for declaration in declarations_for(call, call.arguments):
        if declaration.fits(call.arguments):
            return declaration
    return None


def declarations_for(call: Call, arguments: Collection[str] | None) -> list[Declaration]:
    """All that could apply, in order. With no `arguments`, the call may have any."""
    found = entries(call.tool or "")
    if not found:
        return []
    # The agent chooses the arguments, so they count only where the server gave no schema.
    names = schema_properties(call.definition) or arguments
    weighed = [(_evidence(entry.server, call, names), entry) for entry in found if entry.server]
    weighed.sort(key=lambda pair: -pair[0])
    likely = [entry for evidence, entry in weighed if evidence]
    general = [entry for entry in found if entry.server is None]
    return [declaration for entry in (*likely, *general) for declaration in entry.declarations]


@functools.lru_cache(maxsize=1024)
def entries(tool: str) -> tuple[Entry, ...]:
    return tuple(
        Entry(server, tuple(_declaration(item, tool) for item in node.items()))
        for server, node in catalogue().get(tool, ())
    )


@functools.cache
def catalogue() -> dict[str, list[tuple[Server | None, Node]]]:
    tools: dict[str, list[tuple[Server | None, Node]]] = {}
    for path in sorted((SHIPPED / "catalogue").glob("*.yaml")):
        root = parse_yaml(path.read_text(encoding="utf-8"), path)
        document = root.mapping("the catalogue", ["server", "tools"])
        server = _server(document["server"]) if "server" in document else None
        for names, node in document["tools"].mapping("tools").items():
            for tool in names.split():
                tools.setdefault(tool, []).append((server, node))
    return tools


def _evidence(server: Server, call: Call, arguments: Collection[str] | None) -> int:
    evidence = _evidence_of_names(server, call.server, call.tool or "", call.listing)
    if evidence is None:
        return 0
    if any(arguments is None or name in arguments for name in server.arguments):
        evidence += _BY_ARGUMENTS
    return evidence


@functools.lru_cache(maxsize=1024)
def _evidence_of_names(server: Server, name: str, tool: str, listing: frozenset[str]) -> int | None:
    """None if the name is another server's."""
    if _any_matches([name.lower()], server.other_names):
        return None
    evidence = 0
    if _any_matches([name.lower()], server.names) or _any_matches([tool], server.tools):
        evidence += _BY_NAME
    if _any_matches(listing, server.tools):
        evidence += _BY_LISTING
    return evidence


def _any_matches(names: Iterable[str], globs: Collection[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def _server(node: Node) -> Server:
    fields = node.mapping("server", Server.__struct_fields__)
    return Server(**{key: tuple(words.prose(key).split()) for key, words in fields.items()})


def _declaration(node: Node, tool: str) -> Declaration:
    fields = node.mapping(tool)
    shared = {key: value for key, value in fields.items() if key not in _OWN_KEYS}
    declaration = read_declaration(replace(node, value=shared), tool)
    if "when" in fields:
        when = tuple(
            (Selector.parse(selector), re.compile(regex.prose("a regex"), re.IGNORECASE))
            for selector, regex in fields["when"].mapping("when").items()
        )
        declaration = replace(declaration, when=when)
    if "argv" in fields:
        declaration = replace(declaration, argv=tuple(map(_word, fields["argv"].items())))
    if "typed" in fields:
        typed = Selector.parse(fields["typed"].text("typed"))
        declaration = replace(declaration, readers=(("typed", ((typed,),)),))
    if "loses" in fields:
        lost = fields["loses"].prose("loses")
        declaration = replace(declaration, loses=() if lost == "nothing" else (lost,))
    return replace(declaration, grants="grants" in fields)


def _word(node: Node) -> tuple[str, Source]:
    option, _, word = node.prose("a word").rpartition(" ")
    if word.startswith("$"):
        return option, Selector.parse(word)
    return option, word
