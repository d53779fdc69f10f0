"""The MCP protocol versions and their constants, and builders for the messages that a link sends itself."""

from functools import cache
from typing import Any

from gatewright.gateway.mcp import replies
from gatewright.gateway.mcp.messages import Id
from gatewright.gateway.mcp.strict_json import Object, encode

STATELESS = "2026-07-28"
HANDSHAKES = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
SERVER_INFO = "io.modelcontextprotocol/serverInfo"
LOG_LEVEL = "io.modelcontextprotocol/logLevel"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
UNSUPPORTED_VERSION = -32022

MAX_DEPTH = 512
"""Only keeps recursion safe. The relay applies the configured limit."""

LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
LIST_CHANGES = {f"notifications/{kind}/list_changed": kind for kind in ("tools", "prompts", "resources")}
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

_HANDSHAKE_ONLY = ("initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")


def part(holder: Object, key: str) -> Object:
    """`holder[key]` if it is an object, and otherwise an empty one."""
    value = holder.get(key)
    if type(value) is dict:
        return value
    return {}


def items(holder: Object, key: str, kind: type) -> list[Any]:
    """The items of type `kind` in the list `holder[key]`. Anything but a list reads as empty."""
    value = holder.get(key)
    if type(value) is list:
        return [item for item in value if type(item) is kind]
    return []


def with_meta(holder: Object, meta: Object) -> Object:
    """A copy of `holder` with `meta` added to its `_meta`."""
    return {**holder, "_meta": part(holder, "_meta") | meta}


def request(id: Id, method: str, params: Object) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, "method": method, "params": params})


def notification(method: str, params: Object) -> bytes:
    return encode({"jsonrpc": "2.0", "method": method, "params": params})


def result(id: Id, members: Object) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, "result": members})


def acknowledgement(id: Id, agreed: Object) -> bytes:
    params = {"_meta": {SUBSCRIPTION: id}, "notifications": agreed}
    return notification("notifications/subscriptions/acknowledged", params)


def stateless_objection(id: Id, method: str, params: Object) -> bytes | None:
    """The error with which a stateless server must answer this request, or None if it is valid."""
    meta = part(params, "_meta")
    if type(meta.get(VERSION)) is not str or type(meta.get(CAPABILITIES)) is not dict:
        return replies.error(id, INVALID_PARAMS, f"_meta must have {VERSION} and {CAPABILITIES}")
    if meta[VERSION] != STATELESS:
        data = {"supported": [STATELESS], "requested": meta[VERSION]}
        error = {"code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data}
        return encode({"jsonrpc": "2.0", "id": id, "error": error})
    if method in _HANDSHAKE_ONLY:
        return replies.error(id, METHOD_NOT_FOUND, f"revision {STATELESS} has no {method}")
    return None


@cache
def identity() -> Object:
    """The gateway's own `clientInfo` or `serverInfo`."""
    from importlib.metadata import version

    return {"name": "gatewright", "version": version("gatewright")}
