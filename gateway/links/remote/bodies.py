"""Turns the body of a successful response into messages, whatever it is labelled."""

import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator

import httpx2

from gatewright.gateway.links.remote.client import Client
from gatewright.gateway.links.remote.errors import Fault
from gatewright.gateway.links.remote.events import Cursor, Event, EventSplitter
from gatewright.gateway.links.remote.posts import Inbox
from gatewright.gateway.mcp.messages import MAX_BATCH, PARSE_ERROR, Malformed, Message

_EVENT_FIELD = re.compile(rb"(data|event|id|retry)?:")
_SNIFFED_BYTES = 16


def is_event_stream(response: httpx2.Response) -> bool:
    return response.headers.get("content-type", "").strip().lower().startswith("text/event-stream")


async def read(
    response: httpx2.Response, client: Client, inbox: Inbox, cursor: Cursor
) -> AsyncIterator[list[Message]]:
    """Raises a `Fault` as soon as one message is over the limit."""
    chunks = client.chunks(response)
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) >= _SNIFFED_BYTES or b"\n" in body:
            break
    start = bytes(body).removeprefix(BOM_UTF8).lstrip()
    if _EVENT_FIELD.match(start) or (is_event_stream(response) and not start.startswith((b"{", b"["))):
        splitter = EventSplitter(client.max_bytes, cursor)
        more: bytes | None = bytes(body)
        while more is not None:
            for event in splitter.feed(more):
                yield of_event(event, inbox)
            if splitter.overflowing:
                cursor.last_id = b""  # taking the stream up again would bring the same event
                raise _too_large(client)
            more = await anext(chunks, None)
        last = splitter.finish()
        if last:
            messages = of_event(last, inbox)
            if all_sound(messages):
                yield messages
        return
    while len(body) <= client.max_bytes:
        more = await anext(chunks, None)
        if more is None:
            yield _of_document(bytes(body), inbox)
            return
        body += more
    raise _too_large(client)


def of_event(event: Event, inbox: Inbox) -> list[Message]:
    """Servers keep a stream alive with events of their own naming, which are not protocol."""
    messages = inbox.read(event.data)
    if event.kind == b"message" or all_sound(messages):
        return messages
    return []


def _of_document(body: bytes, inbox: Inbox) -> list[Message]:
    """One JSON value, or several with a line each."""
    messages = inbox.read(body)
    if not all_sound(messages) and 0 < body.count(b"\n") <= MAX_BATCH:
        by_line = [message for line in body.split(b"\n") for message in inbox.read(line)]
        if not any(isinstance(message, Malformed) and message.code == PARSE_ERROR for message in by_line):
            return by_line
    return messages


def all_sound(messages: list[Message]) -> bool:
    return not any(isinstance(message, Malformed) for message in messages)


def _too_large(client: Client) -> Fault:
    return Fault(f"sent a message that is larger than the size limit of {client.max_bytes} bytes")
