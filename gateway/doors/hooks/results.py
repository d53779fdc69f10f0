"""Shows a client's result to the gate, and makes the changes that its review asks for."""

import json
import re
from collections.abc import Sequence
from typing import Any

from gatewright.detectors import Finding
from gatewright.gateway.doors.hooks.events import Change, Result
from gatewright.gateway.gate import Gate, Review, Ruling
from gatewright.gateway.mcp.message_text import JsonContent

_TAGS = frozenset({"type", "mimeType", "media_type"})
_TAG = re.compile(r"[a-z]{1,16}([_/.+-][a-z0-9]{1,16}){0,3}")
_BASE64 = re.compile(r"[A-Za-z0-9+/]*={0,2}")


class _Strings:
    """The strings of a built-in tool's result. Its keys, such as `stdout`, say nothing about the text."""

    def __init__(self, box: list[Any]) -> None:
        self._places = _places(box)
        self._blocks = [{"type": "text", "text": holder[key]} for holder, key in self._places]
        self._content = JsonContent({"content": self._blocks})
        self.passages = self._content.passages

    def redact(self, findings: Sequence[Finding]) -> None:
        self._content.redact(findings)
        for (holder, key), block in zip(self._places, self._blocks, strict=True):
            holder[key] = block["text"]


class Reading:
    """One result on its way through the gate."""

    def __init__(self, gate: Gate, ruling: Ruling, result: Result, *, is_mcp: bool) -> None:
        self._gate = gate
        self._result = result
        self._reply = json.dumps(result.value).encode()
        self._box = [result.value]  # so that a bare string can be replaced too
        if not is_mcp and ruling.action and not ruling.action.effects:
            self._box = [None]  # a plan or a subagent's report: the agent's own words, come back
        is_tool_result = is_mcp and _is_tool_result(result.value)
        content = JsonContent(result.value) if is_tool_result else _Strings(self._box)
        self.inspection = gate.inspect(content, ruling)

    def finish(self, ruling: Ruling) -> Change | None:
        """Records the result. Returns how it must differ, if at all."""
        result = self._result
        review = self._gate.finish(
            ruling,
            self.inspection,
            self._reply,
            failed=result.failed,
            exited_zero=result.exited_zero,
            can_hide=result.can_hide,
        )
        return _change(review, self._box)


def _change(review: Review, box: list[Any]) -> Change | None:
    if review.refusal:
        for holder, key in _places(box):
            holder[key] = "[withheld]"
        words = review.refusal.explanation
        return Change(words, withheld=True, value=box[0], text=words)
    if review.redactions:
        lines = [holder[key] for holder, key in _places(box)]
        if review.warning:
            lines.append(review.warning)
        return Change(review.warning, value=box[0], text="\n".join(lines))
    if review.warning:
        return Change(review.warning)
    return None


def _is_tool_result(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("content"), list)


def _places(holder: Any) -> list[tuple[Any, Any]]:
    """Where each piece of text is, in the order that it was written."""
    places = []
    members = holder.items() if isinstance(holder, dict) else enumerate(holder)
    for key, value in members:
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
    if is_media or key == "base64":
        return not _BASE64.fullmatch(holder[key])
    return True
