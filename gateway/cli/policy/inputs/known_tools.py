"""The user's real tools: those that are pinned, or those in a saved `tools/list` result."""

import json
from pathlib import Path
from typing import Any

from gateway import storage
from gateway.clients import json_tree
from gateway.clients.errors import FileError
from gateway.errors import UsageError
from policies import Call, Policy, PolicyError, Sources
from policies.actions.reduction import LONGEST_NAME
from policies.analysis.tools import blank_call, placed

MOST_TOOLS = 5000


def pinned() -> list[Call]:
    pins = storage.pins()
    return [blank_call(pin.server, pin.tool, json.loads(pin.definition.text or "null")) for pin in pins]


def listed(file: Path, policy: Policy) -> list[Call]:
    """The result, the whole JSON-RPC reply, or just the list."""
    try:
        document: Any = json_tree.parse(Sources().text(file)).value
    except PolicyError as error:
        raise UsageError(str(error)) from None
    except FileError as error:
        raise UsageError(f"{file} is not JSON: {error}") from None
    match document:
        case {"result": {"tools": list(tools)} as page} | ({"tools": list(tools)} as page):
            if page.get("nextCursor"):
                raise UsageError(f"{file} is one page of several. Join them, and leave out `nextCursor`.")
        case list(tools):
            pass
        case _:
            raise UsageError(f'{file} is not a tools/list result, such as {{"tools": [{{"name": "fetch"}}]}}')
    for number, tool in enumerate(tools, 1):
        if not (
            isinstance(tool, dict)
            and isinstance(name := tool.get("name"), str)
            and 0 < len(name) <= LONGEST_NAME
        ):
            raise UsageError(f"tool {number} in {file} needs a `name` of 1 to {LONGEST_NAME} characters")
    if not 0 < len(tools) <= MOST_TOOLS:
        raise UsageError(f"{file} lists {len(tools):,} tools. A proof takes 1 to {MOST_TOOLS:,}.")
    return placed(policy.loaded.enforced, tools)
