"""The user's real tools: those that are pinned, or those in a saved `tools/list` result."""

import json
from pathlib import Path
from typing import Any

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.install.clients import json_tree
from gatewright.gateway.install.clients.errors import FileError
from gatewright.policies import (
    MAX_NAME_LENGTH,
    Call,
    Policy,
    PolicyError,
    Sources,
    assign_servers,
    blank_call,
    with_listings,
)

MAX_TOOLS = 5000


def pinned() -> list[Call]:
    pins = storage.pins()
    calls = [blank_call(pin.server, pin.tool, json.loads(pin.definition.text or "null")) for pin in pins]
    return with_listings(calls)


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
            and 0 < len(name) <= MAX_NAME_LENGTH
        ):
            raise UsageError(f"tool {number} in {file} needs a `name` of 1 to {MAX_NAME_LENGTH} characters")
    if not 0 < len(tools) <= MAX_TOOLS:
        raise UsageError(f"{file} lists {len(tools):,} tools. A proof takes 1 to {MAX_TOOLS:,}.")
    return assign_servers(policy.loaded.enforced, tools)
