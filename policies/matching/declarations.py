"""Finds what a policy declares of a tool."""

import functools
from collections.abc import Sequence

from gatewright.policies.actions.declaration import Declaration
from gatewright.policies.matching.patterns import Patterns


class Declarations:
    """A policy's `tools`. The first pattern that matches applies."""

    def __init__(self, tools: Sequence[tuple[str, Declaration]]) -> None:
        self._tools = tools
        self._patterns = Patterns((regex, index) for index, (regex, _) in enumerate(tools))
        self.of = functools.lru_cache(maxsize=1024)(self._find)

    def _find(self, server: str, tool: str) -> Declaration | None:
        found = self._patterns.match(f"{server}/{tool}")
        if not found:
            return None
        _, declaration = self._tools[min(found)]
        return declaration
