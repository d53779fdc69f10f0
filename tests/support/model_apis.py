"""The streaming APIs of model providers: where a request holds tool results, and how a reply is framed."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from support.rpc import Json


class ToolCall(NamedTuple):
    name: str
    arguments: Json | str
    """Text is for a free-form tool of the Responses API, such as Codex's `apply_patch`."""
    namespace: str | None = None
    """Only in the Responses API."""


class Api(NamedTuple):
    tools: Callable[[Json], list[Json]]
    """The tools that a request offers."""
    results: Callable[[Json], list[object]]
    """The tool results in a request, oldest first."""
    reply: Callable[[ToolCall | None, str, str], Iterator[Json]]
    """The events that make a call under an id, or with no call end the turn with a text."""


def _tools(request: Json) -> list[Json]:
    return request.get("tools", [])


def _messages_results(request: Json) -> list[object]:
    contents = [message["content"] for message in request["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return [block.get("content", "") for block in blocks if block["type"] == "tool_result"]


def _messages_reply(call: ToolCall | None, id: str, ending: str) -> Iterator[Json]:
    if call:
        block = {"type": "tool_use", "id": id, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": ending}
        reason = "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses_tools(request: Json) -> list[Json]:
    if "format" in request.get("text", {}):  # Codex offers tools even when it only wants a title
        return []
    items = [item for item in request["input"] if item.get("type") == "additional_tools"]
    return _tools(request) + [tool for item in items for tool in item["tools"]]


def _responses_results(request: Json) -> list[object]:
    return [item["output"] for item in request["input"] if item.get("type", "").endswith("_call_output")]


def _responses_reply(call: ToolCall | None, id: str, ending: str) -> Iterator[Json]:
    if call is None:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ending}]}
    elif isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.arguments}
    else:
        item = {"type": "function_call", "call_id": id, "name": call.name}
        item |= {"namespace": call.namespace, "arguments": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.created", "response": {"id": f"resp_{id}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}}


def _chat_results(request: Json) -> list[object]:
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def _chat_reply(call: ToolCall | None, id: str, ending: str) -> Iterator[Json]:
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
        reason = "tool_calls"
    else:
        delta = {"content": ending}
        reason = "stop"
    chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


def _gemini_results(request: Json) -> list[object]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]


def _gemini_reply(call: ToolCall | None, id: str, ending: str) -> Iterator[Json]:
    part: Json = {"text": ending}
    if call:
        part = {"functionCall": {"id": id, "name": call.name, "args": call.arguments}}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


APIS = {
    "/messages": Api(_tools, _messages_results, _messages_reply),
    "/responses": Api(_responses_tools, _responses_results, _responses_reply),
    "/chat/completions": Api(_tools, _chat_results, _chat_reply),
    ":streamGenerateContent": Api(_tools, _gemini_results, _gemini_reply),
}
"""By the end of the request's path."""
