"""Brings a server's response to the program: decompressed, rid of real secrets, and reviewed."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from msgspec.structs import replace

from gatewright.gateway.doors.egress.codings import Inflater
from gatewright.gateway.doors.egress.inspection import ResponseInspection
from gatewright.gateway.doors.egress.messages import Head, Headers, Reply, end_to_end, header, without
from gatewright.gateway.doors.egress.secrets import Scrubber

PIECE = 512 << 10  # what is reviewed at once. A shorter body that comes promptly is reviewed whole.
LINGER = 0.02  # seconds that a piece of unknown length waits for more
PATIENCE = 2.0  # and one whose length was declared
QUIET = 0.25  # seconds that the head of a stream waits for its first piece

_DESCRIBING = (b"content-length", b"content-encoding", b"content-md5", b"digest", b"content-digest")


class Delivery:
    def __init__(self, head: Head, scrubber: Scrubber, inspection: ResponseInspection) -> None:
        self._scrubber, self._inspection = scrubber, inspection
        if header(head.headers, b"transfer-encoding"):  # it outranks a length, which may then be a lie
            head = replace(head, headers=without(head.headers, [b"content-length"]))
        self._head, self._is_sized = head, bool(header(head.headers, b"content-length"))

    async def reply(self, body: AsyncIterator[bytes]) -> Reply:
        """The head waits for the first piece, so that a refusal can still take the place of both."""
        headers, is_raw = await self._headers(), None
        reason = await self._inspection.reason(self._scrubber.whole(self._head.reason))
        async with aclosing(self._reviewed(body)) as pieces:
            async for raw, seen, is_intact, is_last in pieces:
                if is_last:
                    await self._inspection.finish(succeeded=self._head.status < 400)
                if is_raw is None:
                    # Of a body that is still coming, only a binary is sure to need no change.
                    is_raw = is_intact and (
                        is_last or (self._inspection.is_binary and self._scrubber.is_idle)
                    )
                    described = self._described(headers, is_raw, len(seen) if is_last else None)
                    yield Head(self._head.status, described, reason)
                yield raw if is_raw else seen

    async def _headers(self) -> Headers:
        clean, headers = self._scrubber.whole, end_to_end(self._head.headers)
        own = [name.lower() for name, _ in headers if name.lower().startswith(b"gatewright-")]
        headers = [(clean(name), clean(value)) for name, value in without(headers, own)]
        return await self._inspection.headers(self._head.status, headers)

    def _described(self, headers: Headers, is_raw: bool, length: int | None) -> Headers:
        if not is_raw:
            sized = [] if length is None else [(b"Content-Length", b"%d" % length)]
            headers = [*without(headers, _DESCRIBING), *sized]
        if warning := " ".join(self._inspection.warning.split()):
            headers = [*headers, (b"Gatewright-Warning", warning.encode("ascii", "replace"))]
        return headers

    async def _reviewed(self, body: AsyncIterator[bytes]) -> AsyncGenerator[tuple[bytes, bytes, bool, bool]]:
        """Each piece as it came and as it may be seen, whether those say the same, and whether it is last."""
        inflater, is_first = None, True
        linger, quiet = (PATIENCE, None) if self._is_sized else (LINGER, QUIET)
        async with aclosing(_gathered(body, linger, quiet)) as gathered:
            async for raw, ends in gathered:
                if not (raw or ends):  # a program may wait for the head before it causes the first event
                    yield b"", b"", False, False
                    continue
                inflater = inflater or Inflater(
                    header(self._head.headers, b"content-encoding") if raw else ""
                )
                async for plain, is_last in _regrouped(inflater, raw, ends):
                    clean = self._scrubber.feed(plain, last=is_last)
                    seen = await self._inspection.piece(clean, is_whole=is_first and is_last)
                    yield raw, seen, seen == plain and self._scrubber.whole(raw) == raw, is_last
                    raw, is_first = b"", False


async def _regrouped(inflater: Inflater, raw: bytes, ends: bool) -> AsyncIterator[tuple[bytes, bool]]:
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
    """Joins what arrives together, and says which piece is last. A `quiet` start gives an empty piece."""
    loop, reading = asyncio.get_running_loop(), None
    piece, due = bytearray(), 0.0
    try:
        while True:
            reading = reading or asyncio.ensure_future(anext(body, None))
            await asyncio.wait([reading], timeout=max(due - loop.time(), 0) if piece else quiet)
            quiet = None
            if not (reading.done() or piece):
                yield b"", False
            elif reading.done():
                if (data := reading.result()) is None:
                    yield bytes(piece), True
                    return
                due, reading = due if piece else loop.time() + linger, None
                piece += data
            if piece and (len(piece) >= PIECE or loop.time() >= due):
                yield bytes(piece), False
                piece.clear()
    finally:
        if reading:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
