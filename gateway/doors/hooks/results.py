"""Shows the gate a client's result as a server would have sent it, and makes the changes that it asks for."""

import re
from typing import Any

from gatewright.gateway.doors.hooks.events import Change, Result
from gatewright.gateway.gate import Gate, Passage, Ruling
from gatewright.gateway.mcp.message_text import MessageText

_TAGS = frozenset({"type", "mimeType", "media_type"})
_TAG = re.compile(r"[a-z]{1,16}([_/.+-][a-z0-9]{1,16}){0,3}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


def review(gate: Gate, ruling: Ruling, result: Result, *, is_mcp: bool) -> Change | None:
    box = [result.value]
    places = _places(box)
    if is_whole := is_mcp and _is_tool_result(result.value):
        body = result.value
    else:  # a client's own keys, such as `stdout`, say nothing about the text
        body = {"content": [{"type": "text", "text": holder[key]} for holder, key in places]}
    speech = MessageText(body, list(body))
    passage = Passage(speech.text, "result", speech.fields, None, body)
    if not gate.scanning.quick_scan([passage]):
        gate.scanning.finish([passage])
    if (found := gate.reviewer.review(ruling, passage, done=not result.failed)) is None:
        return None
    if found.refusal:
        for holder, key in places:
            holder[key] = "[withheld]"
        return Change(found.refusal.explanation, True, box[0], found.refusal.explanation)
    if not found.redactions:
        return Change(found.warning)
    speech.redact(found.redactions)
    for (holder, key), block in zip([] if is_whole else places, body["content"], strict=False):
        holder[key] = block["text"]
    text = "\n".join(filter(None, [*(holder[key] for holder, key in _places(box)), found.warning]))
    return Change(found.warning, False, box[0], text)


def _is_tool_result(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("content"), list)


def _places(holder: Any) -> list[tuple[Any, Any]]:
    """Where each piece of text is, in the order that it was written."""
    places = []
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict | list):
            places += _places(value)
        elif isinstance(value, str) and value and _is_text(holder, key):
            places.append((holder, key))
    return places


def _is_text(holder: Any, key: object) -> bool:
    """A server picks its own keys, so the value must look like a tag or an image too."""
    if key in _TAGS:
        return not _TAG.fullmatch(holder[key])
    is_media = key == "data" and ("mimeType" in holder or holder.get("type") in ("image", "audio", "base64"))
    return not ((is_media or key == "base64") and _BASE64.fullmatch(holder[key]))
