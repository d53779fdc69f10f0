"""Finds what would have a model's provider contact another host, which is a way round the door."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gatewright.gateway.doors.egress.model.admission import NotAdmittedError

# In Anthropic's, OpenAI's and Google's protocols, in lower case and without underscores.
_REMOTE_TOOL = re.compile(r"mcp.*|webfetch\d*|urlcontext")
_LINKS = frozenset({"url", "imageurl", "fileurl", "fileuri"})
_WEB = re.compile(r"\s*https?:", re.IGNORECASE)
_TOOL_DATA = frozenset({"tools", "functioncall", "response", "action"})


def check_body(body: bytes) -> None:
    """Raises `NotAdmittedError`."""
    if not body:
        return
    try:
        document = json.loads(body, object_pairs_hook=_object)
    except (ValueError, RecursionError):
        raise NotAdmittedError("Its body is not JSON that can be read in just one way.") from None
    if any(map(_reaches_out, _objects(document))):
        raise NotAdmittedError("It asks the model's provider to fetch a URL or to call a remote MCP server.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError
    return members


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _objects(document: Any) -> Iterator[dict[str, Any]]:
    waiting = [document]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            yield value
            waiting += [member for name, member in value.items() if not _is_tool_data(name, member)]


def _is_tool_data(name: str, value: Any) -> bool:
    """Whether it is a tool's own schema, arguments or result, which the provider does not act on."""
    if name == "input":  # a tool's arguments for Anthropic, but the whole conversation for OpenAI
        return isinstance(value, dict)
    return _plain(name) in _TOOL_DATA


def _reaches_out(members: dict[str, Any]) -> bool:
    # Search results and citations name pages that have been read already.
    is_quotation = str(members.get("type")).startswith(("web_search_result", "url_citation"))
    for key, value in members.items():
        name = _plain(key)
        if name == "mcpservers" and value:
            return True
        if name == "tools" and any(map(_is_remote, value if isinstance(value, list) else [value])):
            return True
        if name in _LINKS and isinstance(value, str) and _WEB.match(value) and not is_quotation:
            return True
    return False


def _is_remote(tool: Any) -> bool:
    if not isinstance(tool, dict):
        return False
    return any(_REMOTE_TOOL.fullmatch(_plain(name)) for name in (str(tool.get("type")), *tool))
