"""Finds the server of a tool that was named without one."""

import functools
import re
from collections.abc import Iterator

from gatewright.errors import GatewrightError
from gatewright.policies import Match, Policy, Rulebook, compile_regex, encode_for_regex

UNNAMED = "server"

# Patterns are kept only as regexes. Any run of plain text in one may be a server's name, and is tried.
_PLAIN = re.compile(r"(?:\\.|[^\\/.*+?()|\[\]{}^$:])+")
_NO_TOOL = "\0"
_compiled = functools.lru_cache(maxsize=4096)(compile_regex)


class AmbiguousError(GatewrightError):
    """Several servers have a tool of that name."""


class Servers:
    def __init__(self, policy: Policy) -> None:
        self._rulebook = rulebook = policy.loaded.whole
        self._matches = list(_matches(rulebook))
        self._found: dict[str, str] = {}

    def of(self, tool: str | None) -> str:
        """The one server that the policy names for the tool. If it names none, any will do."""
        if tool is None:
            return UNNAMED
        if tool not in self._found:
            self._found[tool] = self._find(tool)
        return self._found[tool]

    def _find(self, tool: str) -> str:
        patterns = {regex for regex, _ in (*self._rulebook.tools, *self._rulebook.contracts)}
        patterns |= {regex for match in self._matches for regex in (*match.tool, *match.did)}
        anywhere = {regex for regex in patterns if _names(regex, UNNAMED, tool)}
        servers = {s for regex in patterns - anywhere for s in _words(regex) if _names(regex, s, tool)}
        for match in self._matches:
            if not anywhere.isdisjoint(match.tool):
                servers |= {s for regex in match.server for s in _words(regex) if _fits(regex, s)}
        if len(servers) > 1:
            raise ambiguity(tool, servers)
        return servers.pop() if servers else UNNAMED


def ambiguity(tool: str, servers: set[str]) -> AmbiguousError:
    names = " or ".join(f"{server}/{tool}" for server in sorted(servers))
    return AmbiguousError(f"{tool} is a tool of several servers. Write {names}.")


def _matches(rulebook: Rulebook) -> Iterator[Match]:
    yield from rulebook.every_match()
    for limit in rulebook.limits.values():
        yield from limit.when
    for entry in rulebook.findings:
        yield from entry.when.permitting


def _names(regex: str, server: str, tool: str) -> bool:
    """`mail/*` covers every tool, and so says nothing about where this one is."""
    return _fits(regex, f"{server}/{tool}") and not _fits(regex, f"{server}/{_NO_TOOL}")


def _words(regex: str) -> set[str]:
    return {re.sub(r"\\(.)", r"\1", word) for word in _PLAIN.findall(regex)}


def _fits(regex: str, text: str) -> bool:
    return _compiled(regex).fullmatch(encode_for_regex(text)) is not None
