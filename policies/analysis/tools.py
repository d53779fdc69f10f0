"""The tools that an analysis is about."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from gatewright.policies.analysis import outlines
from gatewright.policies.analysis.automata import automaton, shortest
from gatewright.policies.analysis.space import Candidate
from gatewright.policies.analysis.vocabulary import of_server, spelt_by
from gatewright.policies.call import Call
from gatewright.policies.language.clients import CLIENTS, every_declaration
from gatewright.policies.language.rules import Rulebook
from gatewright.policies.matching.match import Match
from gatewright.policies.matching.patterns import Patterns, literal

UNNAMED = "server"

_ANY_ARGUMENTS = {"inputSchema": {"type": "object"}}


def blank_call(server: str, tool: str, definition: Mapping[str, Any] | None = None) -> Call:
    return Call("tools/call", server, tool, {}, definition or _ANY_ARGUMENTS, (os.getcwd(),))


def with_listings(tools: Sequence[Call]) -> list[Call]:
    """Gives each tool the names of all its server's, by which the catalogue knows the server."""
    names: dict[str, set[str]] = {}
    for tool in tools:
        names.setdefault(tool.server, set()).add(tool.tool or "")
    listings = {server: frozenset(listed) for server, listed in names.items()}
    return [replace(tool, listing=listings[tool.server]) for tool in tools]


def assign_servers(rulebook: Rulebook, definitions: Sequence[Mapping[str, Any]]) -> list[Call]:
    """Tools that come without their server: each goes under every server that declares its name.

    One that none declares goes under every server that the policy names, and under one that it does not.
    """
    matches = _matches(rulebook)
    patterns = [pattern for pattern, _ in rulebook.tools] + [p for m in matches for p in (*m.tool, *m.did)]
    patterns += [of_server(pattern) for match in matches for pattern in match.server]
    servers = list(dict.fromkeys([UNNAMED, *(server for server, _ in spelt_by(patterns))]))
    declaring = Patterns((pattern, index) for index, (pattern, _) in enumerate(rulebook.tools))
    general = {server: set(declaring.match(f"{server}/\0")) for server in servers}
    calls = [
        blank_call(server, name, definition)
        for definition in definitions
        for name in [definition["name"]]
        for server in [s for s in servers if set(declaring.match(f"{s}/{name}")) - general[s]] or servers
    ]
    return with_listings(calls)


def every_tool(declaring: Rulebook, *rulebooks: Rulebook) -> list[Candidate]:
    """Any name at all. A declared or a named tool is known a little better than the rest."""
    named = [pattern for book in rulebooks for match in _matches(book) for pattern in match.tool]
    names = dict.fromkeys(tool for _, tool in spelt_by(named))
    return [*_declared(declaring), *map(_named, names), Candidate((outlines.anything(),))]


def _declared(rulebook: Rulebook) -> Iterator[Candidate]:
    for index, (pattern, declaration) in enumerate(rulebook.tools):
        if declaration.has_effects:
            yield Candidate((outlines.declared(declaration),), pattern=pattern)
        elif any(d.has_effects and overlap(pattern, later) for later, d in rulebook.tools[index + 1 :]):
            yield Candidate((outlines.anything(),), pattern=pattern)  # it hides a vaguer declaration


def _named(tool: str) -> Candidate:
    found = [each for server in (UNNAMED, *CLIENTS) for each in every_declaration(server, tool)]
    known = dict.fromkeys(outlines.declared(each) for each in found if each.has_effects)
    shapes = (outlines.inferred(blank_call(UNNAMED, tool)), *known)
    return Candidate(shapes, pattern=f"[^/]*/{literal(tool)}")


def overlap(*patterns: str) -> bool:
    machines = [machine for pattern in patterns if (machine := automaton(pattern))]
    return shortest(machines, []) is not None


def _matches(rulebook: Rulebook) -> list[Match]:
    promised = [match for rule in rulebook.invariants.values() for match in (*rule.when, *rule.unless)]
    return [*rulebook.every_match(), *promised]
