"""Calls and results for the doors that do not speak MCP, in the shapes that MCP gives them."""

import json
from typing import Any

from gatewright.gateway.gate import CallResult, Gate, Review, Ruling
from gatewright.gateway.mcp import strict_json
from gatewright.gateway.mcp.message_text import JsonContent
from gatewright.gateway.mcp.spelling import twin_key
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.policies import Call

DEFAULT_SERVER = "agent"
MAX_NAME_LENGTH = 128
MAX_DEPTH = 200


class ReportedResult:
    """What a caller says that an allowed call returned. Only `inspection.scan` may run on another thread."""

    def __init__(self, gate: Gate, ruling: Ruling, value: object, *, error: bool) -> None:
        self._gate = gate
        self._ruling = ruling
        self._failed = error
        self._data = encode(tool_result(value, error=error))
        self._result = json.loads(self._data)  # a copy, since redaction changes it in place
        self.inspection = gate.inspect(JsonContent(self._result), ruling)

    def deliver(self) -> tuple[str, Review]:
        """Records the result. Returns the text that the model may see, and the review behind it."""
        review = self._gate.finish(self._ruling, self.inspection, self._data, failed=self._failed)
        if review.refusal:
            return review.refusal.explanation, review
        text = self._result["content"][0]["text"]
        if review.warning:
            text += f"\n\n{review.warning}"
        return text, review

    def abandon(self) -> None:
        """In place of `deliver`, if nobody will see the result."""
        self._gate.record_result(CallResult(self._ruling, "unknown"))
        self._gate.flush()


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def tool_result(value: object, *, error: bool) -> Object:
    """As the SDKs send it: an object goes both as text and as `structuredContent`."""
    result: Object = {"content": [{"type": "text", "text": as_text(value)}]}
    if isinstance(value, dict):
        result["structuredContent"] = value
    if error:
        result["isError"] = True
    return result


def read_json(data: bytes) -> Any:
    """Raises `ValueError` unless every parser would read it alike."""
    value, repeats = strict_json.decode(data, MAX_DEPTH)
    if repeats:
        raise ValueError("it repeats a key")
    return value


def read_call(tool: object, arguments: object, folders: tuple[str, ...] = ()) -> Call:
    """`tool` is `name` or `server/name`. Raises `ValueError`."""
    names = tool.split("/", 1) if isinstance(tool, str) else [""]
    if not all(map(_is_name, names)):
        raise ValueError(
            f"`tool` must be NAME or SERVER/NAME, each 1 to {MAX_NAME_LENGTH} printable characters"
        )
    if not isinstance(arguments, dict):
        raise ValueError("`arguments` must be a JSON object")
    if twin_key(arguments) is not None:
        raise ValueError("`arguments` has two keys that differ only in letter case")
    server = names[0] if len(names) == 2 else DEFAULT_SERVER
    return Call("tools/call", server, names[-1], arguments, folders=folders)


def _is_name(name: str) -> bool:
    return name.isprintable() and name == name.strip() and 0 < len(name) <= MAX_NAME_LENGTH
