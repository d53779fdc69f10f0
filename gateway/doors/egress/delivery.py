"""Brings a server's response to the program: decompressed, rid of real secrets, and reviewed."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.gateway.doors.egress.codings import Inflater
from gatewright.gateway.doors.egress.inspection import ResponseInspection
from gatewright.gateway.doors.egress.messages import Head, Headers, Reply, end_to_end, header, without
from gatewright.gateway.doors.egress.secrets import Scrubber

PIECE = 512 << 10  # bytes that are reviewed at once. A shorter body that comes promptly is reviewed whole.
LINGER = 0.02  # seconds that a piece of unknown length waits for more
PATIENCE = 2.0  # seconds that a piece waits for more, if the length was declared
QUIET = 0.25  # seconds that the head of a stream waits for its first piece

# Headers that no longer hold once the body has changed.
_DESCRIBING = (b"content-length", b"content-encoding", b"content-md5", b"digest", b"content-digest")


class _Piece(NamedTuple):
    raw: bytes  # as the server sent it
    reviewed: bytes  # decompressed, scrubbed and redacted
    is_intact: bool  # nothing was scrubbed or redacted
    is_last: bool


class Delivery:
    def __init__(self, head: Head, scrubber: Scrubber, inspection: ResponseInspection) -> None:
        self._scrubber = scrubber
        self._inspection = inspection
        if header(head.headers, b"transfer-encoding"):  # it outranks a length, which may then be a lie
            head = replace(head, headers=without(head.headers, [b"content-length"]))
        self._head = head
        self._is_sized = bool(header(head.headers, b"content-length"))

    async def reply(self, body: AsyncIterator[bytes]) -> Reply:
        """Yields the head, then the body's pieces.

        The head waits for the first piece, so that a refusal can still take the place of both.
        """
        headers = await self._headers()
        reason = await self._inspection.reason(self._scrubber.whole(self._head.reason))
        is_raw = None  # the first piece settles it for the whole body
        async with aclosing(self._reviewed(body)) as pieces:
            async for piece in pieces:
                if piece.is_last:
                    await self._inspection.finish(succeeded=self._head.status < 400)
                if is_raw is None:
                    is_raw = self._can_pass_raw(piece)
                    yield Head(self._head.status, self._final_headers(headers, piece, is_raw), reason)
                yield piece.raw if is_raw else piece.reviewed

    def _can_pass_raw(self, first: _Piece) -> bool:
        """Whether the body can go to the program as the server sent it, compression and all."""
        if not first.is_intact:
            return False
        if first.is_last:
            return True
        # Of a body that is still coming, only a binary is sure to need no change.
        return self._inspection.is_binary and self._scrubber.is_idle

    async def _headers(self) -> Headers:
        """The server's headers, scrubbed and reviewed, without any that pose as the gateway's."""
        clean = self._scrubber.whole
        headers = end_to_end(self._head.headers)
        own = [name.lower() for name, _ in headers if name.lower().startswith(b"gatewright-")]
        headers = [(clean(name), clean(value)) for name, value in without(headers, own)]
        return await self._inspection.headers(self._head.status, headers)

    def _final_headers(self, headers: Headers, first: _Piece, is_raw: bool) -> Headers:
        """Makes the headers fit the body that is delivered, and adds the gate's warning."""
        if not is_raw:
            headers = without(headers, _DESCRIBING)
            if first.is_last:
                headers = [*headers, (b"Content-Length", b"%d" % len(first.reviewed))]
        warning = " ".join(self._inspection.warning.split())
        if warning:
            headers = [*headers, (b"Gatewright-Warning", warning.encode("ascii", "replace"))]
        return headers

    async def _reviewed(self, body: AsyncIterator[bytes]) -> AsyncGenerator[_Piece]:
        """Decompresses, scrubs and reviews the body, a piece at a time."""
        if self._is_sized:
            gathered = _gathered(body, linger=PATIENCE, quiet=None)
        else:
            gathered = _gathered(body, linger=LINGER, quiet=QUIET)
        inflater = None
        is_first = True
        async with aclosing(gathered):
            async for raw, ends in gathered:
                if not (raw or ends):  # a program may wait for the head before it causes the first event
                    yield _Piece(b"", b"", is_intact=False, is_last=False)
                    continue
                if inflater is None:
                    # An empty body has nothing to decompress, whatever its header says.
                    coding = header(self._head.headers, b"content-encoding") if raw else ""
                    inflater = Inflater(coding)
                async for plain, is_last in _regrouped(inflater, raw, ends):
                    clean = self._scrubber.feed(plain, last=is_last)
                    reviewed = await self._inspection.piece(clean, is_whole=is_first and is_last)
                    is_intact = reviewed == plain and self._scrubber.whole(raw) == raw
                    yield _Piece(raw, reviewed, is_intact, is_last)
                    raw = b""  # it has gone with the first of the pieces that it inflates to
                    is_first = False


async def _regrouped(inflater: Inflater, raw: bytes, ends: bool) -> AsyncIterator[tuple[bytes, bool]]:
    """Decompresses `raw` into pieces of about `PIECE` bytes, and says which is the body's last."""
    plain = b""
    for more in inflater.feed(raw):
        if len(plain) >= PIECE:
            yield plain, False
            plain = b""
        plain += more
    if ends:
        inflater.finish()
    yield plain, ends


async def _gathered(
    body: AsyncIterator[bytes], linger: float, quiet: float | None
) -> AsyncGenerator[tuple[bytes, bool]]:
    """Joins the chunks that arrive within `linger` seconds into pieces, and says which is last.

    If nothing arrives in the first `quiet` seconds, it yields an empty piece.
    """
    loop = asyncio.get_running_loop()
    reading = None
    piece = bytearray()
    due = 0.0  # when the piece stops waiting for more
    try:
        while True:
            if reading is None:
                reading = asyncio.ensure_future(anext(body, None))
            timeout = max(due - loop.time(), 0) if piece else quiet
            await asyncio.wait([reading], timeout=timeout)
            quiet = None
            if reading.done():
                data = reading.result()
                reading = None
                if data is None:
                    yield bytes(piece), True
                    return
                if not piece:
                    due = loop.time() + linger
                piece += data
            elif not piece:
                yield b"", False
            if piece and (len(piece) >= PIECE or loop.time() >= due):
                yield bytes(piece), False
                piece.clear()
    finally:
        if reading:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
