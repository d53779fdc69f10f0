"""The side that faces the program. mitmproxy's layers speak HTTP and TLS to it, and do nothing else.

There is no addon manager, which would let a request by when an addon raises. The layers are never given a
connection to a server either: every reply comes from a `Responder`.
"""

# mitmproxy has a few functions with no annotations.
# mypy: allow-untyped-calls

import asyncio
import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any, Protocol

from mitmproxy import http, options, tls
from mitmproxy.connection import ConnectionState
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import commands, events, layer, mode_specs, server
from mitmproxy.proxy.layers import http as web
from mitmproxy.proxy.layers.http import _events as parts
from mitmproxy.proxy.layers.tls import ClientTLSLayer
from OpenSSL import SSL

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.hosts import canonical
from gatewright.gateway.doors.egress.messages import MAX_BODY_LENGTH, CutError, Head, Reply, Request, header
from gatewright.gateway.gate.ruling import cause_of
from gatewright.gateway.system import diagnostics

MAX_HEAD_LENGTH = 256 << 10
MAX_CONNECTIONS = 512

_TOO_LONG = f"Its body is longer than {MAX_BODY_LENGTH >> 20} MiB, which is more than can be checked."
_START_OF_HTTP = re.compile(rb"[A-Za-z-]{1,32}(?: [/*hH]| ?\Z)")

Commands = layer.CommandGenerator[None]


class Responder(Protocol):
    def tunnel(self, request: Request) -> tuple[Head, bytes] | None:
        """The refusal of a CONNECT, if there is one. Otherwise each request inside comes to `answer`."""

    def answer(self, request: Request) -> Reply: ...


class Front:
    """Give `serve` to `asyncio.start_server`."""

    def __init__(self, responder: Responder, authority: Authority) -> None:
        self.responder, self.authority = responder, authority
        self.options = options.Options(rawtcp=False, websocket=False, http2=False, http3=False)
        self.options.add_option("connection_strategy", str, "lazy", "")
        self.options.add_option("validate_inbound_headers", bool, True, "")
        for name in ("stream_large_bodies", "body_size_limit"):
            self.options.add_option(name, str, "", "")
        self.tls = SSL.Context(SSL.TLS_SERVER_METHOD)
        self.tls.set_min_proto_version(SSL.TLS1_2_VERSION)
        self.tls.set_alpn_select_callback(_protocol)
        self._connections: set[_Connection] = set()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = _Connection(self, reader, writer)
        self._connections.add(connection)
        try:
            with suppress(asyncio.CancelledError):  # asyncio would print it
                if len(self._connections) <= MAX_CONNECTIONS:
                    await connection.handle_client()
        finally:
            writer.close()
            await connection.abandon()
            self._connections.discard(connection)

    async def close(self) -> None:
        for connection in list(self._connections):
            await connection.abandon()


def _protocol(_: SSL.Connection, offered: list[bytes]) -> Any:
    return b"http/1.1" if b"http/1.1" in offered else SSL.NO_OVERLAPPING_PROTOCOLS


@dataclass
class _Exchange:
    request: Request
    reply: Reply | None = None
    part: Head | bytes | None = None  # None once the reply has ended


@dataclass
class _NextPartHook(commands.StartHook):
    exchange: _Exchange


class _Stream(web.HttpStream):
    """Gathers one request. Nothing of it goes anywhere until all of it has been judged."""

    _is_answered = False

    def state_wait_for_request_headers(self, event: parts.RequestHeaders) -> Commands:
        self._authority = event.request.authority  # mitmproxy is about to erase it
        length = event.request.headers.get("content-length", "")
        if too_long := length.isdecimal() and (len(length) > 18 or int(length) > MAX_BODY_LENGTH):
            event.request.headers.pop("expect", None)
        yield from super().state_wait_for_request_headers(event)
        if too_long and self.client_state == self.state_consume_request_body:
            yield from self._answer(_TOO_LONG)

    def state_consume_request_body(self, event: events.Event) -> Commands:
        if self._is_answered:
            return
        if isinstance(event, parts.RequestData):
            self.request_body_buf += event.data
            if len(self.request_body_buf) > MAX_BODY_LENGTH:
                yield from self._answer(_TOO_LONG)
        elif isinstance(event, parts.RequestEndOfMessage):
            yield from self._answer(None)

    def _answer(self, fault: str | None) -> Commands:
        spelt, client = self.flow.request, self.context.client
        claims = (self._authority, client.sni, *spelt.headers.get_all("host"))
        request = Request(
            spelt.method,
            "https" if client.tls else spelt.scheme,
            spelt.host,
            spelt.port,
            spelt.data.path,
            spelt.headers.fields,
            b"" if fault else bytes(self.request_body_buf),
            tuple(filter(None, claims)),
            fault,
        )
        self._is_answered = True
        self.request_body_buf.clear()
        yield from self._relay(_Exchange(request))

    def _relay(self, exchange: _Exchange) -> Commands:
        client = self.context.client
        while True:
            yield _NextPartHook(exchange)
            if not client.state & ConnectionState.CAN_WRITE:
                return
            if exchange.part is None:
                break
            if isinstance(exchange.part, Head):
                yield web.SendHttp(parts.ResponseHeaders(self.stream_id, self._framed(exchange.part)), client)
            elif exchange.part and self.flow.request.method != "HEAD":
                yield web.SendHttp(parts.ResponseData(self.stream_id, exchange.part), client)
        yield web.DropStream(self.stream_id)
        yield web.SendHttp(parts.ResponseEndOfMessage(self.stream_id), client)

    def _framed(self, head: Head) -> http.Response:
        response, request = _response(head, None), self.flow.request
        has_body = request.method != "HEAD" and head.status not in (204, 304)
        if has_body and not header(head.headers, b"content-length") and request.is_http11:
            response.headers["Transfer-Encoding"] = "chunked"
        return response


class _Reading(web.HttpLayer):
    def make_stream(self, stream_id: int) -> Commands:
        self.streams[stream_id] = stream = _Stream(self.context.fork(), stream_id)
        yield from self.event_to_child(stream, events.Start())

    def _handle_event(self, event: events.Event) -> Commands:
        yield from super()._handle_event(event)
        if len(getattr(self.connections[self.context.client], "buf", b"")) > MAX_HEAD_LENGTH:
            yield commands.CloseConnection(self.context.client)


class _Connection(server.LiveConnectionHandler):
    def __init__(self, front: Front, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader, writer, front.options, mode_specs.ProxyMode.parse("regular"))
        self.client.peername = self.client.sockname = ("local", 0)  # a Unix socket has neither
        self.layer = _Reading(self.layer.context, web.HTTPMode.regular)
        self._front, self._writer = front, writer
        self._reply: Reply | None = None
        self._waiting: set[asyncio.Task[Any]] = set()

    async def abandon(self) -> None:
        """Cut the connection, and have the reply that is under way recorded as it stands."""
        self._cut()
        for task in self._waiting:
            task.cancel()
        if self._waiting:
            await asyncio.wait(self._waiting)
        if reply := self._reply:
            self._reply = None
            await reply.aclose()

    async def open_connection(self, command: commands.OpenConnection) -> None:
        self._cut()

    def log(self, message: str, level: int = logging.INFO, exc_info: Any = None) -> None:
        """mitmproxy's own words may quote the request."""
        if level >= logging.ERROR:
            self._cut()
        elif "does not trust" in message or "may indicate that the client" in message:
            diagnostics.warn("a program may not trust the door", trust=self._front.authority.certificate_file)

    async def handle_hook(self, hook: commands.StartHook) -> None:
        (data,) = hook.args()
        try:
            if isinstance(data, _Exchange):
                await self._next_part(data)
            elif isinstance(data, layer.NextLayer):
                self._choose_layer(data)
            elif hook.name == "http_connect":
                if refusal := self._front.responder.tunnel(_tunnel(data.request.host, data.request.port)):
                    data.response = _response(*refusal)
            elif hook.name == "tls_start_client":
                self._start_tls(data)
        except Exception as error:
            if not isinstance(error, CutError | OSError):
                diagnostics.warn("cut a connection that could not be checked", cause=cause_of(error))
            self._cut()

    async def _next_part(self, exchange: _Exchange) -> None:
        if (task := asyncio.current_task()) is None or self._writer.is_closing():
            raise CutError
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)
        await self._writer.drain()  # so the server is read no faster than the program reads
        self._reply = exchange.reply = exchange.reply or self._front.responder.answer(exchange.request)
        with self.timeout_watchdog.disarm():
            exchange.part = await anext(exchange.reply, None)

    def _choose_layer(self, choice: layer.NextLayer) -> None:
        context, data = choice.context, choice.data_client()
        if len(data) < 3:
            return
        if starts_like_tls_record(data) and not self.client.tls:
            choice.layer = ClientTLSLayer(context)
        elif _START_OF_HTTP.match(data):
            choice.layer = _Reading(context, web.HTTPMode.transparent)
        else:
            assert context.server.address
            self._front.responder.tunnel(_tunnel(*context.server.address, "What it carries is not HTTP."))
            raise CutError

    def _start_tls(self, data: tls.TlsData) -> None:
        assert data.context.server.address
        # For the name that the program expects, so that it can be told why if that is the wrong one.
        host = canonical(self.client.sni or data.context.server.address[0])
        connection = SSL.Connection(self._front.tls)
        connection.use_certificate(self._front.authority.leaf(host))
        connection.use_privatekey(self._front.authority.leaf_key)
        connection.set_accept_state()
        data.ssl_conn = connection

    def _cut(self) -> None:
        self.client.state = ConnectionState.CLOSED
        self._writer.close()


def _tunnel(host: str, port: int, fault: str | None = None) -> Request:
    return Request("CONNECT", "https", host, port, fault=fault)


def _response(head: Head, body: bytes | None) -> http.Response:
    reason, now = head.reason or responses.get(head.status, "").encode(), time.time()
    return http.Response(b"HTTP/1.1", head.status, reason, http.Headers(head.headers), body, None, now, now)
