"""Shows a response to the gate, piece by piece, before the program sees it."""

import asyncio
import codecs
import html
import json
import re
from collections.abc import Sequence
from contextlib import suppress

from gatewright.detectors import Finding
from gatewright.errors import GatewrightError
from gatewright.gateway.doors.egress.messages import Headers, header
from gatewright.gateway.gate import Content, Gate, Passage, Review, Ruling
from gatewright.gateway.mcp.message_text import JsonContent, redacted
from gatewright.gateway.mcp.tool_results import read_json

OVERLAP = 1024  # bytes of each piece that are scanned again with the next
SAMPLE = 4096

_TEXTUAL = re.compile(r"text/|[^;]*(json|xml|yaml|javascript|urlencoded)", re.IGNORECASE)
_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])
_SENTENCE = re.compile(rb"(?:\b[A-Za-z']{1,20}[,.:]? ){6}")
# gzip, zip, tar, and a PDF with its mark of a binary. Some servers call these text, and some start like it.
_PACKED = re.compile(rb"\x1f\x8b\x08|PK\x03\x04|.{257}ustar[\0 ]|%PDF-.{3,8}%[\x80-\xff]", re.DOTALL)
_LINK = re.compile(r"[!-~]{16,}")


class RefusedError(GatewrightError):
    """The gate refused a request, or withheld its response."""

    def __init__(self, refusal: Ruling) -> None:
        self.refusal = refusal


class _Text:
    """Content that the door redacts itself, by the spans in its review."""

    def __init__(self, text: str) -> None:
        self.passages = [Passage(text)]

    def redact(self, findings: Sequence[Finding]) -> None:
        pass


class ResponseInspection:
    """Raises `RefusedError`."""

    def __init__(self, gate: Gate, ruling: Ruling, *, scans: bool = True) -> None:
        """Unless it `scans`, the body passes as a binary does."""
        self._gate = gate
        self._ruling = ruling
        self._content_type = ""
        self._encoding = None if scans else ""  # until the first bytes have come; empty for a binary
        self._previous = b""
        self._links: tuple[str, ...] = ()  # where a redirect leads, as its body may spell it
        self.body = gate.streamed_reply()
        self.labels: frozenset[str] = frozenset()
        self.warning = ""
        self.is_finished = False

    @property
    def is_binary(self) -> bool:
        return self._encoding == ""

    async def headers(self, status: int, headers: Headers) -> Headers:
        """Inspects only those that hold sentences: a cookie is a secret that is meant to be sent back."""
        self._content_type = header(headers, b"content-type")
        link = header(headers, b"location")
        if 300 <= status < 400 and _LINK.fullmatch(link):
            self._links = (link, html.escape(link))
        wordy = [(name, value) for name, value in headers if _SENTENCE.search(value)]
        if wordy and await self._needs_redaction(b"\n".join(value for _, value in wordy)):
            return [pair for pair in headers if pair not in wordy]
        return headers

    async def reason(self, phrase: bytes) -> bytes:
        """Inspects the status line's phrase, which clients quote in their errors."""
        if _SENTENCE.search(phrase) and await self._needs_redaction(phrase):
            return b""
        return phrase

    async def piece(self, data: bytes, *, is_whole: bool) -> bytes:
        """Returns the same bytes, unless the policy redacts some of them."""
        if not data:
            return data
        self.body.add(data)
        if self._encoding is None:
            self._encoding = _encoding(self._content_type, data[:SAMPLE])
        if not self._encoding:
            return data
        if self._previous and self._encoding == "utf-8" and not _is_text(self._content_type, data):
            return data  # git, for one, says a few words and then sends a pack
        if is_whole and not self._links and data.lstrip()[:1] in (b"{", b"["):
            with suppress(ValueError):
                return await self._json(read_json(data)) or data
        return await self._text(data, self._encoding)

    async def message(self, data: bytes, content_type: str) -> bytes:
        """Inspects a WebSocket's message, which is text or a binary whatever those before it were."""
        self._encoding = None
        self._content_type = content_type
        return await self.piece(data, is_whole=True)

    async def finish(self, *, succeeded: bool) -> None:
        await self._review(_Text(""), done=succeeded)
        self.is_finished = True

    async def _needs_redaction(self, data: bytes) -> bool:
        review = await self._review(_Text(data.decode(errors="replace")))
        return bool(review.redactions)

    async def _json(self, value: object) -> bytes | None:
        holder = {"structuredContent": value}  # in which no key means anything to the protocol
        review = await self._review(JsonContent(holder))
        if not review.redactions:
            return None
        return json.dumps(holder["structuredContent"]).encode()

    async def _text(self, data: bytes, encoding: str) -> bytes:
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        previous = self._previous.decode(encoding, errors)
        text = data.decode(encoding, errors)
        self._previous = (self._previous + data)[-OVERLAP:]
        # A byte that is not text becomes one `?`, so spans still fit.
        scanned = (previous + text).encode(errors="replace").decode()
        for link in self._links:  # a signed link is meant to be followed, and its header has given it already
            scanned = scanned.replace(link, " " * len(link))
        review = await self._review(_Text(scanned))
        if not review.redactions:
            return data
        return redacted(text, len(previous), review.redactions).encode(encoding, errors)

    async def _review(self, content: Content, *, done: bool = False) -> Review:
        inspection = self._gate.inspect(content, self._ruling)
        if inspection.needs_scan:
            await asyncio.to_thread(inspection.scan)
        review = inspection.review(self._ruling, done=done)
        self.labels |= review.labels
        if review.refusal:
            raise RefusedError(review.refusal)
        self.warning = self.warning or review.warning
        return review


def _encoding(content_type: str, start: bytes) -> str:
    """Empty for a binary. A server chooses the type that it claims, so whatever reads as text is text."""
    # Later pieces have no byte order mark, so the codec must name the order.
    # Not `json.detect_encoding`: it takes UTF-16 that starts with a NUL for UTF-32.
    if start.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if start.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    if "utf-16" in content_type.lower():
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    if _PACKED.match(start):
        return ""
    return "utf-8" if _is_text(content_type, start) else ""


def _is_text(content_type: str, data: bytes) -> bool:
    if _TEXTUAL.match(content_type):
        return True
    controls = len(data) - len(data.translate(None, _CONTROLS))
    undecodable = data.decode(errors="replace").count("\ufffd")
    return (controls + undecodable) * 10 < len(data)
