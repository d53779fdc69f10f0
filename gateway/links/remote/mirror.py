"""The headers in which revision 2026-07-28 repeats parts of a request's body."""

import base64
import re
from collections.abc import Iterator

from gatewright.gateway.links.remote.address import HEADER_NAME
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.strict_json import Object

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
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
        tools = listing.get("tools")
        for tool in tools if type(tools) is list else ():
            if type(tool) is dict and type(name := tool.get("name")) is str:
                self._tools.pop(name, None)
                if wanted := dict(_annotations(tool.get("inputSchema"), ())):
                    self._tools[name] = wanted
                if len(self._tools) > MAX_TOOLS:
                    del self._tools[next(iter(self._tools))]

    def headers(self, request: Request) -> dict[str, str]:
        params = request.params
        values = {"mcp-protocol-version": params["_meta"][VERSION_KEY], "mcp-method": request.method}
        if request.method in _NAMED_BY:
            values["mcp-name"] = params.get(_NAMED_BY[request.method])
        if request.method == "tools/call":
            for header, path in self._tools.get(params["name"], {}).items():
                values[header] = member(params.get("arguments"), *path)
        return {name: _encoded(text) for name, value in values.items() if (text := _text(value)) is not None}


def _annotations(schema: object, path: Path) -> Iterator[tuple[str, Path]]:
    if type(schema) is not dict:
        return
    if path and type(name := schema.get("x-mcp-header")) is str and HEADER_NAME.fullmatch(name):
        yield f"mcp-param-{name.lower()}", path
    if type(properties := schema.get("properties")) is dict:
        for key, inner in properties.items():
            yield from _annotations(inner, (*path, key))


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, str | int | float) else None


def _encoded(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
