"""Puts a warning where the reader of each kind of message will meet it, after all that the server said."""

from typing import Any

from gatewright.gateway.mcp.strict_json import Object


def add_warning(message: Object, method: str, warning: str) -> None:
    """`method` is the message's own, or that of the request that it answers."""
    if "error" in message:
        _in_body(message["error"], "error", warning)
    else:
        _in_body(message.get("result", message.get("params")), method, warning)


def _in_body(body: Any, method: object, warning: str) -> None:
    block = {"type": "text", "text": warning}
    match method, body:
        case _, {"content": list(content)}:
            content.append(block)
        case _, {"structuredContent": _}:
            body["content"] = [block]
        case _, {"contents": list(contents)}:
            contents.append({"uri": "gatewright:warning", "mimeType": "text/plain", "text": warning})
        case _, {"messages": list(messages)}:  # a prompt, or a request for sampling
            messages.append({"role": "user", "content": block})
        case _, {"message": str(words)}:  # an error, a request for elicitation, or progress
            body["message"] = f"{words}\n\n{warning}"
        case "notifications/message", {"data": str(words)}:
            body["data"] = f"{words}\n\n{warning}"
        case _, {"inputRequests": dict(requests)} if requests:
            for request in requests.values():
                if type(request) is dict:
                    _in_body(request.get("params"), request.get("method"), warning)
        case _, {"taskId": _, "result": dict(ending)} | {"taskId": _, "error": dict(ending)}:
            _in_body(ending, None, warning)
        case _, dict():
            meta = body["_meta"] if type(body.get("_meta")) is dict else {}
            body["_meta"] = {**meta, "gatewright/warning": warning}
