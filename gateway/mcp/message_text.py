"""The strings of a server's message as one text, and the way back from a span of it to the message."""

import base64
import bisect
import codecs
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from gatewright.detectors import Finding
from gatewright.gateway.gate import Passage
from gatewright.gateway.mcp.strict_json import Object

# Words of the protocol and of JSON Schema. As a whole key or value, none of them can say anything.
_CONSTANTS = frozenset(
    """content type text isError structuredContent resultType complete input_required _meta annotations
    audience priority user assistant role image audio data mimeType resource resource_link uri blob contents
    messages message code name title description tools prompts resources resourceTemplates uriTemplate
    arguments inputSchema outputSchema $schema properties required items object string number integer boolean
    array null enum default additionalProperties anyOf readOnlyHint destructiveHint idempotentHint
    openWorldHint protocolVersion capabilities serverInfo version listChanged subscribe logging completions
    completion values total hasMore progress level method params inputRequests task status ttlMs cacheScope
    progressToken nextCursor requestState taskId
    io.modelcontextprotocol/serverInfo io.modelcontextprotocol/subscriptionId""".split()  # noqa: SIM905
)
# The client hands these back and never shows them. Some are signed, and would pass for secrets.
_HANDLES = frozenset({"progressToken", "nextCursor", "requestState", "taskId"})
_PAYLOADS = _HANDLES | {"data", "blob", "src"}
# Shown to the model as they are, so nothing in them is what the protocol would make of it.
_VERBATIM = frozenset({"structuredContent", "inputSchema", "outputSchema"})
_TEXTUAL = re.compile(r"text/|.*(json|xml|yaml|javascript|charset)", re.IGNORECASE)
_UNBROKEN = re.compile(r"[!-~]*")

Form = Literal["value", "key", "blob"]
_Piece = tuple[int, str, Any, Any, Form]  # where it starts, its text, what holds it, under which key, and how


class MessageText:
    __slots__ = ("_length", "_pieces", "fields", "text")

    def __init__(self, holder: Any, keys: Iterable[Any]) -> None:
        """All that is under these keys of `holder`, in the order that it was written."""
        self._pieces: list[_Piece] = []
        self._length = 0
        self.fields: list[tuple[str, int, int]] = []
        self._walk(holder, keys, verbatim=False, named=False)
        self.text = "\n".join([piece[1] for piece in self._pieces])

    def redact(self, findings: Iterable[Finding]) -> None:
        """Change the message itself. A span may cover several strings."""
        starts = [piece[0] for piece in self._pieces]
        cuts: dict[int, list[Finding]] = {}
        for finding in findings:
            first = max(bisect.bisect_right(starts, finding.start) - 1, 0)
            for index in range(first, bisect.bisect_left(starts, finding.end)):
                cuts.setdefault(index, []).append(finding)
        renamed: dict[int, tuple[Object, dict[str, str]]] = {}
        for index, spans in cuts.items():
            start, text, holder, key, form = self._pieces[index]
            text = redacted(text, start, spans)
            if form == "key":
                renamed.setdefault(id(holder), (holder, {}))[1][key] = text
            else:
                holder[key] = text if form == "value" else base64.b64encode(text.encode()).decode()
        for holder, names in renamed.values():
            _rename(holder, names)

    def _walk(self, holder: Any, keys: Iterable[Any], *, verbatim: bool, named: bool) -> None:
        for key in keys:
            value = holder[key]
            if is_field := named and key not in _CONSTANTS:
                self._add(key, holder, key, "key")
            kind = type(value)
            if kind is str:
                if value in _CONSTANTS or (key in _PAYLOADS and not verbatim and self._payload(holder, key)):
                    continue
                if is_field:
                    self.fields.append((key, self._length, self._length + len(value)))
                self._add(value, holder, key, "value")
            elif kind is dict:
                self._walk(value, value, verbatim=verbatim or key in _VERBATIM, named=True)
            elif kind is list:
                self._walk(value, range(len(value)), verbatim=verbatim, named=False)

    def _add(self, text: str, holder: Any, key: Any, form: Form) -> None:
        self._pieces.append((self._length, text, holder, key, form))
        self._length += len(text) + 1

    def _payload(self, holder: Object, key: str) -> bool:
        """Deal with a value that is not prose, or say that it may be prose after all."""
        value = holder[key]
        if key == "blob":
            try:
                data = base64.b64decode(value.replace("\n", "").replace("\r", ""), validate=True)
            except ValueError:
                return False
            if text := _as_text(data, holder.get("mimeType")):
                self._add(text, holder, key, "blob")
            return True
        is_media = (
            holder.get("type") in ("image", "audio") if key == "data" else value.startswith("data:image/")
        )
        return (is_media or key in _HANDLES) and bool(_UNBROKEN.fullmatch(value.replace("\n", "")))


class JsonContent:
    """A JSON value for the gate to inspect. Redaction changes it in place."""

    def __init__(self, body: Object) -> None:
        self._text = MessageText([body], [0])
        self.passages = [Passage(self._text.text, "result", self._text.fields, None, body)]

    def redact(self, findings: Sequence[Finding]) -> None:
        self._text.redact(findings)


def _as_text(data: bytes, mime_type: object) -> str:
    """A server chooses the type that it claims, so whatever reads as text is text."""
    # Not `json.detect_encoding`: one leading NUL would turn UTF-8 into noise that scans clean.
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    claims_text = type(mime_type) is str and _TEXTUAL.match(mime_type[:256])
    try:
        return data.decode(encoding, "replace" if claims_text else "strict")
    except UnicodeDecodeError:
        return ""


def redacted(text: str, offset: int, findings: Iterable[Finding]) -> str:
    """`text` without these spans, which count from `offset` characters before its start."""
    kept = []
    position = 0
    for finding in sorted(findings, key=lambda finding: finding.start):
        start = max(finding.start - offset, 0)
        end = min(finding.end - offset, len(text))
        if position <= start < end:
            kept += [text[position:start], finding.placeholder or f"[redacted: {finding.kind}]"]
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _rename(holder: Object, names: dict[str, str]) -> None:
    """In place and in order. Keys that have become alike are numbered, so that no member is lost."""
    members = list(holder.items())
    holder.clear()
    for number, (key, value) in enumerate(members):
        name = names.get(key, key)
        holder[f"{name} {number}" if name in holder else name] = value
