"""The proxy server that the program talks to. mitmproxy's layers speak HTTP and TLS, and do nothing else.

There is no addon manager, which would let a request by when an addon raises. The layers are never given a
connection to a server either: every reply comes from a `Responder`.
"""

# mitmproxy has a few functions with no annotations.
# mypy: allow-untyped-calls

import asyncio
import base64
import hmac
import logging
import re
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass
from http.client import responses
from typing import Any, Protocol

from mitmproxy import http, options, tls
from mitmproxy.connection import ConnectionState
from mitmproxy.net.tls import starts_like_tls_record
from mitmproxy.proxy import commands, events, layer, mode_specs, server
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layers import http as web
from mitmproxy.proxy.layers.http import _events as parts
from mitmproxy.proxy.layers.tls import ClientTLSLayer
from OpenSSL import SSL

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.hosts import canonical
from gatewright.gateway.doors.egress.messages import (
    MAX_MODEL_BODY_LENGTH,
    CutError,
    Head,
    Inbox,
    Reply,
    Request,
    header,
    plain_reply,
)
from gatewright.gateway.system import diagnostics

MAX_HEAD_LENGTH = 256 << 10
MAX_CONNECTIONS = 512

_TOO_LONG = "Its body is longer than {} MiB, which is more than can be checked."
_NO_PASSWORD = plain_reply(
    407,
    "Gatewright's proxy needs its password. Use the variables that `gatewright proxy` printed.",
    [(b"Proxy-Authenticate", b'Basic realm="gatewright"')],
)
_START_OF_HTTP = re.compile(rb"[A-Za-z-]{1,32}(?: [/*hH]| ?\Z)")

Commands = layer.CommandGenerator[None]


class Responder(Protocol):
    def tunnel(self, request: Request) -> tuple[Head, bytes] | None:
        """Returns the refusal of a CONNECT, or None. Each request in an accepted tunnel comes to `answer`."""

    def max_body_length(self, request: Request) -> int:
        """The limit for a request of which only the host, port and path are known yet."""

    def answer(self, request: Request) -> Reply:
        """Decides a request, and yields the response to it."""


class Proxy:
    """Accepts the program's connections. Give `serve` to `asyncio.start_server`."""

    def __init__(self, responder: Responder, authority: Authority, password: str = "") -> None:
        self._password = password.encode()
        self.responder = responder
        self.authority = authority
        self.options = options.Options(rawtcp=False, websocket=False, http2=False, http3=False)
        self.options.add_option("connection_strategy", str, "lazy", "")
        self.options.add_option("validate_inbound_headers", bool, True, "")
        for name in ("stream_large_bodies", "body_size_limit"):
            self.options.add_option(name, str, "", "")
        self.tls = SSL.Context(SSL.TLS_SERVER_METHOD)
        self.tls.set_min_proto_version(SSL.TLS1_2_VERSION)
        self.tls.set_alpn_select_callback(_select_alpn)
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

    def admits(self, request: http.Request) -> bool:
        """Whether a request to the proxy has its password, under any user name."""
        if not self._password:
            return True
        try:
            pair = base64.b64decode(request.headers.get("proxy-authorization", "").partition(" ")[2])
        except ValueError:
            return False
        return hmac.compare_digest(pair.partition(b":")[2], self._password)

    async def close(self) -> None:
        for connection in list(self._connections):
            await connection.abandon()


def _select_alpn(_: SSL.Connection, offered: list[bytes]) -> Any:
    if b"http/1.1" in offered:
        return b"http/1.1"
    return SSL.NO_OVERLAPPING_PROTOCOLS


@dataclass
class _Exchange:
    request: Request
    received: http.Request
    reply: Reply | None = None
    part: Head | bytes | None = None  # None once the reply has ended


@dataclass
class _NextPartHook(commands.StartHook):
    exchange: _Exchange


class _Stream(web.HttpStream):
    """Buffers one request. None of it is forwarded until all of it has been decided."""

    responder: Responder
    _is_answered = False
    _inbox: Inbox | None = None  # once the connection is a WebSocket

    def handle_event(self, event: events.Event) -> Commands:
        """A stream takes no events while it waits for its reply, so a WebSocket's data goes around it."""
        if self._inbox is None or not isinstance(event, parts.HttpEvent):
            yield from super().handle_event(event)
        elif not isinstance(event, parts.RequestData):
            self._inbox.add(b"")
        elif self._inbox.length > MAX_MODEL_BODY_LENGTH:
            self._inbox.add(b"")
            yield commands.CloseConnection(self.context.client)
        elif event.data:
            self._inbox.add(event.data)

    def state_wait_for_request_headers(self, event: parts.RequestHeaders) -> Commands:
        self._authority = event.request.authority  # mitmproxy is about to erase it
        host, port = self.context.server.address or (event.request.host, event.request.port)
        self._limit = self.responder.max_body_length(Request("POST", "", host, port, event.request.data.path))
        length = event.request.headers.get("content-length", "")
        too_long = length.isdecimal() and (len(length) > 18 or int(length) > self._limit)
        if too_long:
            event.request.headers.pop("expect", None)
        yield from super().state_wait_for_request_headers(event)
        if too_long and self.client_state == self.state_consume_request_body:
            yield from self._answer(_TOO_LONG.format(self._limit >> 20))

    def state_consume_request_body(self, event: events.Event) -> Commands:
        if self._is_answered:
            return
        if isinstance(event, parts.RequestData):
            self.request_body_buf += event.data
            if len(self.request_body_buf) > self._limit:
                yield from self._answer(_TOO_LONG.format(self._limit >> 20))
        elif isinstance(event, parts.RequestEndOfMessage):
            yield from self._answer(None)

    def _answer(self, fault: str | None) -> Commands:
        received = self.flow.request
        client = self.context.client
        claims = (self._authority, client.sni, *received.headers.get_all("host"))
        request = Request(
            received.method,
            "https" if client.tls else received.scheme,
            received.host,
            received.port,
            received.data.path,
            received.headers.fields,
            b"" if fault else bytes(self.request_body_buf),
            tuple(filter(None, claims)),
            fault,
            Inbox() if "upgrade" in received.headers else None,
        )
        self._is_answered = True
        self.request_body_buf.clear()
        yield from self._relay(_Exchange(request, received))

    def _relay(self, exchange: _Exchange) -> Commands:
        client = self.context.client
        while True:
            yield _NextPartHook(exchange)
            if not client.state & ConnectionState.CAN_WRITE:
                return
            if exchange.part is None:
                break
            if isinstance(exchange.part, Head):
                yield web.SendHttp(
                    parts.ResponseHeaders(self.stream_id, self._response_head(exchange.part)), client
                )
                if exchange.part.status == 101:  # the end of this response makes the connection a pipe
                    self._inbox = exchange.request.inbox
                    yield web.SendHttp(parts.ResponseEndOfMessage(self.stream_id), client)
            elif exchange.part and self.flow.request.method != "HEAD":
                yield web.SendHttp(parts.ResponseData(self.stream_id, exchange.part), client)
        yield web.DropStream(self.stream_id)
        if self._inbox:
            yield commands.CloseConnection(client)
            return
        yield web.SendHttp(parts.ResponseEndOfMessage(self.stream_id), client)

    def _response_head(self, head: Head) -> http.Response:
        response = _response(head, None)
        request = self.flow.request
        has_body = request.method != "HEAD" and head.status not in (101, 204, 304)
        if has_body and not header(head.headers, b"content-length") and request.is_http11:
            response.headers["Transfer-Encoding"] = "chunked"
        return response


class _HttpLayer(web.HttpLayer):
    """mitmproxy's HTTP layer, with our streams and a limit on a request's headers."""

    def __init__(self, context: Context, mode: web.HTTPMode, responder: Responder) -> None:
        super().__init__(context, mode)
        self._responder = responder

    def make_stream(self, stream_id: int) -> Commands:
        stream = _Stream(self.context.fork(), stream_id)
        stream.responder = self._responder
        self.streams[stream_id] = stream
        yield from self.event_to_child(stream, events.Start())

    def _handle_event(self, event: events.Event) -> Commands:
        yield from super()._handle_event(event)
        if len(getattr(self.connections[self.context.client], "buf", b"")) > MAX_HEAD_LENGTH:
            yield commands.CloseConnection(self.context.client)


class _Connection(server.LiveConnectionHandler):
    def __init__(self, proxy: Proxy, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader, writer, proxy.options, mode_specs.ProxyMode.parse("regular"))
        self.client.peername = self.client.sockname = ("local", 0)  # a Unix socket has neither
        self.layer = _HttpLayer(self.layer.context, web.HTTPMode.regular, proxy.responder)
        self._proxy = proxy
        self._writer = writer
        self._reply: Reply | None = None
        self._is_tunnel = False  # the password came with its CONNECT
        self._waiting: set[asyncio.Task[Any]] = set()

    async def abandon(self) -> None:
        """Cut the connection, and have the reply that is under way recorded as it stands."""
        self._cut()
        for task in self._waiting:
            task.cancel()
        if self._waiting:
            await asyncio.wait(self._waiting)
        reply = self._reply
        if reply:
            self._reply = None
            await reply.aclose()

    async def open_connection(self, command: commands.OpenConnection) -> None:
        """Refuses: mitmproxy must never connect to a server itself."""
        self._cut()

    def log(self, message: str, level: int = logging.INFO, exc_info: Any = None) -> None:
        """Drops mitmproxy's messages, which may quote the request. An error cuts the connection."""
        if level >= logging.ERROR:
            self._cut()
        elif "does not trust" in message or "may indicate that the client" in message:
            diagnostics.warn("a program may not trust the door", trust=self._proxy.authority.certificate_file)

    async def handle_hook(self, hook: commands.StartHook) -> None:
        (data,) = hook.args()
        try:
            if isinstance(data, _Exchange):
                await self._next_part(data)
            elif isinstance(data, layer.NextLayer):
                self._choose_layer(data)
            elif hook.name == "http_connect":
                self._open_tunnel(data)
            elif hook.name == "tls_start_client":
                self._start_tls(data)
        except (CutError, OSError):
            self._cut()
        except Exception as error:
            diagnostics.log_internal_error("cut a connection that could not be checked", error)
            self._cut()

    def _open_tunnel(self, flow: http.HTTPFlow) -> None:
        if not self._proxy.admits(flow.request):
            flow.response = _response(*_NO_PASSWORD)
            return
        refusal = self._proxy.responder.tunnel(_connect_request(flow.request.host, flow.request.port))
        if refusal:
            flow.response = _response(*refusal)
        else:
            self._is_tunnel = True

    async def _answer(self, exchange: _Exchange) -> Reply:
        if not (self._is_tunnel or self._proxy.admits(exchange.received)):
            for part in _NO_PASSWORD:
                yield part
            return
        async with aclosing(self._proxy.responder.answer(exchange.request)) as reply:
            async for part in reply:
                yield part

    async def _next_part(self, exchange: _Exchange) -> None:
        task = asyncio.current_task()
        if task is None or self._writer.is_closing():
            raise CutError
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)
        await self._writer.drain()  # so the server is read no faster than the program reads
        if exchange.reply is None:
            exchange.reply = self._answer(exchange)
        self._reply = exchange.reply
        with self.timeout_watchdog.disarm():
            exchange.part = await anext(exchange.reply, None)

    def _choose_layer(self, choice: layer.NextLayer) -> None:
        context = choice.context
        data = choice.data_client()
        if len(data) < 3:
            return
        if starts_like_tls_record(data) and not self.client.tls:
            choice.layer = ClientTLSLayer(context)
        elif _START_OF_HTTP.match(data):
            choice.layer = _HttpLayer(context, web.HTTPMode.transparent, self._proxy.responder)
        else:
            assert context.server.address
            self._proxy.responder.tunnel(
                _connect_request(*context.server.address, "What it carries is not HTTP.")
            )
            raise CutError

    def _start_tls(self, data: tls.TlsData) -> None:
        assert data.context.server.address
        # For the name that the program expects, so that it can be told why if that is the wrong one.
        host = canonical(self.client.sni or data.context.server.address[0])
        connection = SSL.Connection(self._proxy.tls)
        connection.use_certificate(self._proxy.authority.leaf(host))
        connection.use_privatekey(self._proxy.authority.leaf_key)
        connection.set_accept_state()
        data.ssl_conn = connection

    def _cut(self) -> None:
        self.client.state = ConnectionState.CLOSED
        self._writer.close()


def _connect_request(host: str, port: int, fault: str | None = None) -> Request:
    return Request("CONNECT", "https", host, port, fault=fault)


def _response(head: Head, body: bytes | None) -> http.Response:
    reason = head.reason or responses.get(head.status, "").encode()
    now = time.time()
    return http.Response(b"HTTP/1.1", head.status, reason, http.Headers(head.headers), body, None, now, now)
