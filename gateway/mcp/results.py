"""A result that no server sent, reviewed as if one had."""

import json

from gatewright.gateway.gate import Gate, Ruling
from gatewright.gateway.mcp.messages import Response
from gatewright.gateway.mcp.server_message import ServerMessage
from gatewright.gateway.mcp.strict_json import Object, encode


class Result:
    """Only `scan` may be called off the gate's thread."""

    def __init__(self, gate: Gate, ruling: Ruling, body: Object) -> None:
        """`body` has a `result` or an `error`, as a JSON-RPC reply does."""
        self._gate, self._ruling = gate, ruling
        data = encode({"jsonrpc": "2.0", "id": 1, **body})
        members = json.loads(data)  # a copy, since redaction changes a message in place
        self._reply = Response(1, members.get("result", {}), "error" in members, data, members)
        self._statement = ServerMessage(self._reply, None, ruling.call.server)
        self.needs_scan = not gate.scanning.quick_scan(self._statement.passages)

    def scan(self) -> None:
        """The slow part. It blocks."""
        self._gate.scanning.finish(self._statement.passages)

    def abandon(self) -> None:
        """In place of `deliver`, if nobody will see the result."""
        self._gate.record_result(self._ruling, "unknown")
        self._gate.flush()

    def deliver(self) -> Object | Ruling:
        """Labels the session. Gives what the model may see, or the refusal that stands in its place."""
        self.scan()
        gate, reply = self._gate, self._reply
        was_decided = self._ruling.receipt is not None
        failed = reply.failed or bool(reply.result.get("isError"))
        seen = self._statement.deliver(gate.reviewer, self._ruling, done=was_decided and not failed)
        if was_decided:
            gate.record_result(
                self._ruling, "error" if failed or isinstance(seen, Ruling) else "ok", reply.data
            )
            gate.flush()
        return seen if isinstance(seen, Ruling) else reply.result


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def tool_result(value: object, *, error: bool) -> Object:
    """As the SDKs send it: an object goes both as text and as `structuredContent`."""
    result: Object = {"content": [{"type": "text", "text": as_text(value)}]}
    if isinstance(value, dict):
        result["structuredContent"] = value
    return result | ({"isError": True} if error else {})


def for_the_model(seen: Object | Ruling) -> str:
    """Of a `tool_result` that has been delivered."""
    if isinstance(seen, Ruling):
        return seen.explanation
    return "\n\n".join(block["text"] for block in seen["content"])
