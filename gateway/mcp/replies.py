"""What the gateway says in its own name."""

from gatewright.gateway.gate import Ruling
from gatewright.gateway.mcp.commands import Command, Send, Side
from gatewright.gateway.mcp.exchanges import Batch
from gatewright.gateway.mcp.messages import Id
from gatewright.gateway.mcp.strict_json import Object, encode

REFUSED = 403
"""MCP asks that an application's own error codes lie outside the range that JSON-RPC reserves."""


def send(to: Side, data: bytes, batch: Batch | None) -> list[Command]:
    """Answer a request that was never forwarded."""
    if batch is None:
        return [Send(to, data)]
    batch.add(data, [])
    return []


def error(id: Id | None, code: int, message: str) -> bytes:
    return encode({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": f"Gatewright: {message}."}})


def refusal(id: Id, method: str, params: Object, ruling: Ruling) -> bytes:
    """A refused tool call is a result, because clients show results to the model and errors only to logs."""
    decision: Object = {"verdict": ruling.verdict, "rules": ruling.rules, "receipt": ruling.receipt}
    if ruling.approval:
        decision["approval"] = ruling.approval
    meta = {"_meta": {"gatewright/decision": decision}}
    if method != "tools/call":
        failure = {"code": REFUSED, "message": ruling.explanation, "data": meta}
        return encode({"jsonrpc": "2.0", "id": id, "error": failure})
    result: Object = {"content": [{"type": "text", "text": ruling.explanation}], "isError": True, **meta}
    if is_stateless(params):
        result["resultType"] = "complete"
    return encode({"jsonrpc": "2.0", "id": id, "result": result})


def is_stateless(params: Object) -> bool:
    """Whether a request belongs to revision 2026-07-28 or later, which has no handshake."""
    meta = params.get("_meta")
    return type(meta) is dict and "io.modelcontextprotocol/protocolVersion" in meta
