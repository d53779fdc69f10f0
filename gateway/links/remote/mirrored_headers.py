"""Builds the headers in which protocol version 2026-07-28 repeats parts of a request's body."""

import base64
import re
from collections.abc import Iterator

from gatewright.gateway.links.remote.address import HEADER_NAME
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import VERSION, items
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.strict_json import Object

HEADER_MISMATCH = -32020
MAX_TOOLS = 10_000

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"} | dict.fromkeys(
    ("tasks/get", "tasks/update", "tasks/cancel"), "taskId"
)
_PLAIN = re.compile(r"(?!=\?base64\?.*\?=\Z)([!-~]([ -~]*[!-~])?)?")

Path = tuple[str, ...]


class Mirror:
    """Remembers which arguments of which tools the server wants as headers."""

    def __init__(self) -> None:
        self._tools: dict[str, dict[str, Path]] = {}

    def learn(self, listing: Object) -> None:
        for tool in items(listing, "tools", dict):
            name = tool.get("name")
            if type(name) is not str:
                continue
            self._tools.pop(name, None)
            wanted = dict(_annotations(tool.get("inputSchema"), ()))
            if wanted:
                self._tools[name] = wanted
            if len(self._tools) > MAX_TOOLS:
                del self._tools[next(iter(self._tools))]

    def headers(self, request: Request) -> dict[str, str]:
        params = request.params
        values = {"mcp-protocol-version": params["_meta"][VERSION], "mcp-method": request.method}
        if request.method in _NAMED_BY:
            values["mcp-name"] = params.get(_NAMED_BY[request.method])
        if request.method == "tools/call":
            for header, path in self._tools.get(params["name"], {}).items():
                values[header] = member(params.get("arguments"), *path)
        texts = {name: _text(value) for name, value in values.items()}
        return {name: _encoded(text) for name, text in texts.items() if text is not None}


def _annotations(schema: object, path: Path) -> Iterator[tuple[str, Path]]:
    if type(schema) is not dict:
        return
    name = schema.get("x-mcp-header")
    if path and type(name) is str and HEADER_NAME.fullmatch(name):
        yield f"mcp-param-{name.lower()}", path
    properties = schema.get("properties")
    if type(properties) is dict:
        for key, inner in properties.items():
            yield from _annotations(inner, (*path, key))


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str | int | float):
        return str(value)
    return None


def _encoded(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
