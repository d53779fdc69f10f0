"""Relays a WebSocket, a whole message at a time. The door is the other end for both sides.

So no extension is agreed, pings are answered here, and a close passes only its code: nothing but the
messages that were checked can cross.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import httpcore2
from wsproto import events
from wsproto.connection import Connection, ConnectionState, ConnectionType
from wsproto.frame_protocol import CloseReason

from gatewright.gateway.doors.egress.inspection import RefusedError
from gatewright.gateway.doors.egress.messages import MAX_BODY_LENGTH, UPGRADE, Head, Inbox, Reply

READ_LENGTH = 1 << 16
WRITE_SECONDS = 120

Message = str | bytes
Check = Callable[[Message], Awaitable[Message]]
"""Returns what to pass on. Raises `RefusedError`, which closes the WebSocket."""

_AGREED = (b"sec-websocket-accept", b"sec-websocket-protocol")


async def relay(response: httpcore2.Response, inbox: Inbox, outgoing: Check, incoming: Check) -> Reply:
    """Yields the head of the server's 101, then the frames for the program."""
    yield Head(101, [*UPGRADE, *(pair for pair in response.headers if pair[0].lower() in _AGREED)])

    stream: Any = response.extensions["network_stream"]
    frames: asyncio.Queue[bytes] = asyncio.Queue(1)
    program = _Side(ConnectionType.SERVER, inbox.read, frames.put)
    server = _Side(
        ConnectionType.CLIENT,
        lambda: stream.read(READ_LENGTH),
        lambda data: stream.write(data, WRITE_SECONDS),
    )
    work = asyncio.create_task(_run(program, server, outgoing, incoming))
    taking = asyncio.create_task(frames.get())
    try:
        while True:
            await asyncio.wait([taking, work], return_when=asyncio.FIRST_COMPLETED)
            if work.done() and frames.empty() and not taking.done():
                work.result()
                return
            yield await taking
            taking = asyncio.create_task(frames.get())
    finally:
        await _stop(work, taking)


class _Side:
    def __init__(
        self,
        role: ConnectionType,
        read: Callable[[], Awaitable[bytes]],
        write: Callable[[bytes], Awaitable[None]],
    ) -> None:
        self._connection = Connection(role)
        self._read = read
        self._write = write
        self._writing = asyncio.Lock()
        self.close_code: int = CloseReason.GOING_AWAY

    async def messages(self) -> AsyncGenerator[Message]:
        """Ends when this side closes, or breaks the protocol."""
        message = bytearray()
        while data := await self._read():
            self._connection.receive_data(data)
            for event in self._connection.events():
                if isinstance(event, events.CloseConnection):
                    self.close_code = event.code
                    return
                if isinstance(event, events.Ping):
                    await self.send(event.response())
                if not isinstance(event, events.Message):
                    continue
                is_text = isinstance(event.data, str)
                message += event.data.encode() if is_text else event.data
                if len(message) > MAX_BODY_LENGTH:
                    self.close_code = CloseReason.MESSAGE_TOO_BIG
                    return
                if event.message_finished:
                    yield message.decode() if is_text else bytes(message)
                    message.clear()

    async def send(self, event: events.Event) -> None:
        async with self._writing:
            await self._write(self._connection.send(event))

    async def close(self, code: int, reason: str = "") -> None:
        if self._connection.state in (ConnectionState.OPEN, ConnectionState.REMOTE_CLOSING):
            with suppress(httpcore2.NetworkError, httpcore2.TimeoutException):
                await self.send(events.CloseConnection(code, reason))


async def _run(program: _Side, server: _Side, outgoing: Check, incoming: Check) -> None:
    ways = [
        asyncio.create_task(_pass_on(program, server, outgoing)),
        asyncio.create_task(_pass_on(server, program, incoming)),
    ]
    try:
        ended, _ = await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await _stop(*ways)
    try:
        code = ended.pop().result()
    except RefusedError as error:
        reason = f"Gatewright refused a message: {', '.join(error.refusal.rules)}"
        await program.close(CloseReason.POLICY_VIOLATION, reason)
        await server.close(CloseReason.GOING_AWAY)
        return
    await program.close(code)
    await server.close(code)


async def _pass_on(sender: _Side, receiver: _Side, check: Check) -> int:
    async for message in sender.messages():
        checked = await check(message)
        if isinstance(checked, str):
            await receiver.send(events.TextMessage(checked))
        else:
            await receiver.send(events.BytesMessage(checked))
    return sender.close_code


async def _stop(*tasks: asyncio.Task[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
