"""Short ways to write and to read MCP messages."""

import json
from typing import Any

Json = dict[str, Any]

STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
"""The `_meta` of a request in revision 2026-07-28."""


def notification(method: str, /, **params: Any) -> Json:
    return {"jsonrpc": "2.0", "method": method, "params": params}


def request(id: object, method: str, /, **params: Any) -> Json:
    return {**notification(method, **params), "id": id}


def call(id: object, tool: str, /, **arguments: Any) -> Json:
    return request(id, "tools/call", name=tool, arguments=arguments)


def result(id: object, /, **members: Any) -> Json:
    return {"jsonrpc": "2.0", "id": id, "result": members}


def text(words: str) -> list[Json]:
    """The `content` of a tool's result."""
    return [{"type": "text", "text": words}]


def decision(reply: Json) -> Json | None:
    """The gateway's account of a refusal, or None if this reply is not one."""
    holder = reply["result"] if "result" in reply else reply["error"].get("data", {})
    found: Json | None = holder.get("_meta", {}).get("gatewright/decision")
    return found


def frame(message: object) -> bytes:
    """Bytes stand for themselves, so that a test can send what no encoder would write."""
    return message if isinstance(message, bytes) else json.dumps(message).encode()
