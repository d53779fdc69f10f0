"""Finds a tool's contract (`validate` and `done_when`), and tests a result against it."""

import functools
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gatewright.policies.language.rules import Contract, Rulebook
from gatewright.policies.matching.patterns import Patterns

MAX_JSON_LENGTH = 1 << 20


class Contracts:
    """Each key comes from the most specific declaration that has it, so that one never hides the other."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._tools = Patterns((regex, index) for index, (regex, _) in enumerate(rulebook.contracts))
        self.of = functools.lru_cache(maxsize=1024)(self._find)

    def _find(self, server: str, tool: str) -> Contract:
        found = [self._rulebook.contracts[i][1] for i in sorted(self._tools.match(f"{server}/{tool}"))]
        return Contract(
            next((c.validate for c in found if c.validate is not None), self._rulebook.validate),
            next((c.done_when for c in found if c.done_when), ()),
        )


def fulfils(contract: Contract, result: object) -> bool:
    """Like an allow, it needs every test to be true."""
    if not contract.done_when:
        return True
    match result:
        case {"taskId": _, "status": "completed", "result": dict(members)} | dict(members):
            parts = _parts(members)
            return all(comparison.truth(parts) is True for comparison in contract.done_when)
    return False


def _parts(result: Mapping[str, Any]) -> dict[str, Any]:
    """The result's own members, with its `text` and its `json` beside them."""
    content = result.get("content")
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    texts = [b["text"] for b in blocks if b.get("type") == "text" and isinstance(b.get("text"), str)]
    return {**result, "text": "\n".join(texts), "json": _json(texts, result.get("structuredContent"))}


def _json(texts: list[str], otherwise: object) -> object:
    for text in texts:
        if len(text) <= MAX_JSON_LENGTH and text.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return json.loads(text)
    return otherwise
