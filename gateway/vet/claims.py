"""What a tool says that it does."""

import contextlib
import re
from collections.abc import Iterable

from gateway.links.revisions import part
from gateway.mcp.strict_json import Object
from policies import Call, UndecidableError
from policies.actions.arguments import words
from policies.actions.reduction import reduce
from policies.language.clients import listed

_OF_EFFECTS = {"write": "write", "delete": "write", "exec": "exec"}
_OF_EFFECTS |= dict.fromkeys(("fetch", "send", "pay"), "network")
_OF_PROSE = {
    "environment": re.compile(r"\b(env|printenv|environment variables?|the environment)\b"),
    "network": re.compile(r"\b(api|https?|internet|online|url|web|download\w*|fetch\w*)\b"),
    "write": re.compile(r"\b(writes?|saves?|stores?|creates?|deletes?|removes?|edits?|updates?)\b"),
}
_LONGEST_PROSE = 1 << 14


def claims(server: str, tool: Object, calls: Iterable[Object]) -> frozenset[str]:
    """Effects are read as the gate would read them, for these calls."""
    name, hints = tool["name"], part(tool, "annotations")
    prose = f"{' '.join(words(name[:512]))}\n{tool.get('description')}"[:_LONGEST_PROSE].lower()
    found = {claim for claim, pattern in _OF_PROSE.items() if pattern.search(prose)}
    for arguments in calls:
        with contextlib.suppress(UndecidableError):
            action = reduce(
                Call("tools/call", server, name, arguments, tool), listed(server, name, arguments)
            )
            found |= {_OF_EFFECTS[e.kind] for e in action.effects if e.kind in _OF_EFFECTS and not e.guessed}
    if hints.get("openWorldHint") is True:
        found.add("network")
    if hints.get("openWorldHint") is False and "network" not in found:
        found.add("offline")
    if hints.get("readOnlyHint") is True:
        found.add("read_only")
    return frozenset(found)
