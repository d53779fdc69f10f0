"""Reads what a tool claims to do from its definition."""

import contextlib
import re
from collections.abc import Iterable

from gatewright.gateway.mcp.revisions import part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.policies import Call, UndecidableError, catalogued_tool, name_words, reduce_call

_OF_EFFECTS = {"write": "write", "delete": "write", "exec": "exec"}
_OF_EFFECTS |= dict.fromkeys(("fetch", "send", "pay"), "network")
_OF_PROSE = {
    "environment": re.compile(r"\b(env|printenv|environment variables?|the environment)\b"),
    "network": re.compile(r"\b(api|https?|internet|online|url|web|download\w*|fetch\w*)\b"),
    "write": re.compile(r"\b(writes?|saves?|stores?|creates?|deletes?|removes?|edits?|updates?)\b"),
}
_MAX_PROSE_LENGTH = 1 << 14


def claims(server: str, tool: Object, calls: Iterable[Object]) -> frozenset[str]:
    """Effects are read as the gate would read them, for these calls."""
    name, hints = tool["name"], part(tool, "annotations")
    prose = f"{' '.join(name_words(name[:512]))}\n{tool.get('description')}"[:_MAX_PROSE_LENGTH].lower()
    found = {claim for claim, pattern in _OF_PROSE.items() if pattern.search(prose)}
    for arguments in calls:
        with contextlib.suppress(UndecidableError):
            call = Call("tools/call", server, name, arguments, tool)
            action = reduce_call(call, catalogued_tool(call))
            found |= {_OF_EFFECTS[e.kind] for e in action.effects if e.kind in _OF_EFFECTS and not e.guessed}
    if hints.get("openWorldHint") is True:
        found.add("network")
    if hints.get("openWorldHint") is False and "network" not in found:
        found.add("offline")
    if hints.get("readOnlyHint") is True:
        found.add("read_only")
    return frozenset(found)
