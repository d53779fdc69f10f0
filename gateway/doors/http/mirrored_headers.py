"""Checks that the headers which repeat parts of a request's body, for proxies to route by, match it."""

import base64
import re
from collections.abc import Iterator
from decimal import Decimal

from starlette.datastructures import Headers

from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import (
    CAPABILITIES,
    INVALID_PARAMS,
    STATELESS,
    UNSUPPORTED_VERSION,
    VERSION,
)
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.table import Table

HEADER_MISMATCH = -32020
MAX_TOOLS = 16_384

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_NAMED_IF_GIVEN = {"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId"}
_PLAIN = re.compile(r"[\t\x20-\x7e]*")
_ENCODED = re.compile(r"=\?base64\?(.*)\?=")
_NUMBER = re.compile(r"-?[0-9]{1,400}(\.[0-9]{1,400})?([eE][+-]?[0-9]{1,3})?")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

Mirror = tuple[str, tuple[str, ...]]
"""A header's name, and the path of the argument that it repeats."""


def check(headers: Headers, request: Request) -> None:
    """Checks a stateless request's headers, and raises `Refusal`.

    A notification may leave them out, but those that it has must match.
    """
    version = member(request.params, "_meta", VERSION)
    expects_reply = request.id is not None
    if expects_reply and type(version) is not str:
        raise Refusal(400, f"params._meta must give {VERSION}", INVALID_PARAMS)
    if version is not None:
        _compare(headers, "MCP-Protocol-Version", version, required=expects_reply)
    _compare(headers, "Mcp-Method", request.method, required=expects_reply)
    key = _NAMED_BY.get(request.method) or _NAMED_IF_GIVEN.get(request.method)
    if key:
        required = request.method in _NAMED_BY
        _compare(headers, "Mcp-Name", request.params.get(key), required=required, encodable=True)
    if expects_reply and type(member(request.params, "_meta", CAPABILITIES)) is not dict:
        raise Refusal(400, f"params._meta must give {CAPABILITIES}", INVALID_PARAMS)
    version = version or headers.get("mcp-protocol-version")
    if version != STATELESS:
        problem = f"without a handshake, the protocol version must be {STATELESS}"
        raise Refusal(
            400, problem, UNSUPPORTED_VERSION, data={"supported": [STATELESS], "requested": version}
        )


def check_optional(headers: Headers, request: Request) -> None:
    """Checks a session's request. The headers are optional there, but false ones would mislead a proxy."""
    _compare(headers, "Mcp-Method", request.method, required=False)
    key = _NAMED_BY.get(request.method) or _NAMED_IF_GIVEN.get(request.method)
    if key:
        _compare(headers, "Mcp-Name", request.params.get(key), required=False, encodable=True)


class MirroredArguments:
    """Which arguments each tool repeats in `Mcp-Param-*` headers, by the listings of one endpoint."""

    def __init__(self) -> None:
        self._tools: Table[str, list[Mirror]] = Table(MAX_TOOLS)

    def learn(self, page: object) -> None:
        """Records the tools in one page of a `tools/list` result."""
        tools = member(page, "tools")
        if type(tools) is not list:
            return
        for tool in tools:
            name = member(tool, "name")
            if type(name) is str:
                mirrors = list(_find_mirrors(tool.get("inputSchema"), ()))
                self._tools.put(name, mirrors, len(name) + len(repr(mirrors)))

    def needs_listing(self, headers: Headers, call: Request) -> bool:
        """Whether the call has `Mcp-Param-*` headers for a tool that has not been listed yet."""
        unknown = self._tools.get(call.params["name"]) is None
        return unknown and any(name.startswith(b"mcp-param-") for name, _ in headers.raw)

    def check(self, headers: Headers, call: Request) -> None:
        for name, path in self._tools.get(call.params["name"]) or ():
            value = member(call.params.get("arguments"), *path)
            required = value is not None and not isinstance(value, (dict, list))
            _compare(headers, f"Mcp-Param-{name}", value, required=required, encodable=True)


def _find_mirrors(schema: object, path: tuple[str, ...]) -> Iterator[Mirror]:
    name = member(schema, "x-mcp-header")
    if path and type(name) is str and _TOKEN.fullmatch(name):
        yield name, path
    properties = member(schema, "properties")
    if type(properties) is dict:
        for key, inner in properties.items():
            yield from _find_mirrors(inner, (*path, key))


def _compare(headers: Headers, name: str, value: object, *, required: bool, encodable: bool = False) -> None:
    given = [text.strip(" \t") for text in headers.getlist(name)]
    if not given and required:
        raise Refusal(400, f"the {name} header is missing", HEADER_MISMATCH)
    if len(given) > 1:
        raise Refusal(400, f"the {name} header is repeated", HEADER_MISMATCH)
    if not given:
        return
    text = _decode_header(given[0]) if encodable else given[0]
    if not _equal(text, value):
        raise Refusal(400, f"the {name} header does not agree with the body", HEADER_MISMATCH)


def _decode_header(text: str) -> str | None:
    """A header's value with any `=?base64?...?=` wrapping removed, or None if it is invalid."""
    if not _PLAIN.fullmatch(text):
        return None
    encoded = _ENCODED.fullmatch(text)
    if not encoded:
        return text
    try:
        return base64.b64decode(encoded[1], validate=True).decode()
    except ValueError:
        return None


def _equal(text: str | None, value: object) -> bool:
    if text is None:
        return False
    if type(value) is bool:
        return text == str(value).lower()
    if type(value) in (int, float):
        return bool(_NUMBER.fullmatch(text)) and Decimal(text) == Decimal(repr(value))
    return text == value
