"""Detects the protocol version of each side, then passes frames through or hands them to a translator."""

import asyncio
from collections.abc import Callable

from msgspec import Struct

from gatewright.detectors import mask
from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.links.bridge.translator import Translator
from gatewright.gateway.mcp import CLIENT, SERVER, Frame, revisions
from gatewright.gateway.mcp.messages import Id, Request, Response, parse
from gatewright.gateway.mcp.replies import is_stateless
from gatewright.gateway.mcp.revisions import CAPABILITIES, CLIENT_INFO, MAX_DEPTH, VERSION, part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.system import diagnostics

PROBE_SECONDS = 2.0
"""After this much silence the handshake is tried too. A slow server may still answer the probe."""
STUCK_SECONDS = 8.0
"""After this much more, the probe is taken to have wedged the server."""
HANDSHAKE_SECONDS = 120.0
MAX_WAITING = 4096
MAX_QUOTE_LENGTH = 400

_PROBE_ID = "gatewright-probe"
_HANDSHAKE_ID = "gatewright-hello"
_STATELESS_ERRORS = (-32020, -32021, revisions.UNSUPPORTED_VERSION)
_NO_HANDSHAKE = (revisions.METHOD_NOT_FOUND, revisions.INVALID_PARAMS, *_STATELESS_ERRORS)


class ProbeCache(Struct):
    """What one link has learnt for the next, so that a server that crashes on the probe does so only once."""

    needs_handshake: bool = False


class Bridge:
    """A link to the client, and a listener to the server.

    If the client's first request is stateless, its frames wait while the server is probed with
    `server/discover`. A server that rejects or ignores the probe is sent `initialize` instead.
    """

    def __init__(self, opener: Opener, listener: Listener, cache: ProbeCache) -> None:
        self._opener = opener
        self._listener = listener
        self._cache = cache
        self._to_server: Callable[[bytes], None] = self._on_first_frame
        self._to_client: Callable[[Frame, Id | None], None] = listener.receive
        self._translator: Translator | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._waiting: list[bytes] = []
        self._meta: Object = {}
        self._is_probing = False
        self._handshake_sent = False
        self._server_is_stateless = False
        self._paused = False
        self._link = opener(self)

    def send(self, frame: bytes) -> None:
        self._to_server(frame)

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        self._to_client(frame, about)

    def pause(self, paused: bool) -> None:
        self._paused = paused
        self._link.pause(paused)

    def close(self) -> None:
        self._stop()
        self._link.close()

    def ended(self, reason: str) -> None:
        if self._is_probing:
            self._reopen_without_probe()
        else:
            self._stop()
            self._listener.ended(reason)

    def _on_first_frame(self, frame: bytes) -> None:
        message = parse(frame, CLIENT, MAX_DEPTH)
        if isinstance(message, Request) and message.id is None:
            self._link.send(frame)
            return
        self._waiting.append(frame)
        if not (isinstance(message, Request) and is_stateless(message.params)):
            self._connect(None)
            return
        self._meta = message.params["_meta"]
        self._to_server = self._queue
        self._to_client = self._receive_while_probing
        if self._cache.needs_handshake:
            self._send_handshake()
        else:
            self._send_probe()

    def _queue(self, frame: bytes) -> None:
        self._waiting.append(frame)
        if len(self._waiting) > MAX_WAITING:
            self._fail(f"more than {MAX_WAITING} messages were waiting for the server to start")

    def _send_probe(self) -> None:
        self._is_probing = True
        self._set_timer(PROBE_SECONDS, self._send_handshake)
        meta = {VERSION: revisions.STATELESS, CAPABILITIES: {}, CLIENT_INFO: revisions.identity()}
        self._link.send(revisions.request(_PROBE_ID, "server/discover", {"_meta": meta}))

    def _send_handshake(self) -> None:
        self._handshake_sent = True
        if self._is_probing:
            self._set_timer(STUCK_SECONDS, self._reopen_without_probe)
        else:
            self._set_timer(HANDSHAKE_SECONDS, lambda: self._fail("the server did not answer the handshake"))
        params = {
            "protocolVersion": revisions.HANDSHAKES[0],
            "capabilities": _client_capabilities(part(self._meta, CAPABILITIES)),
            "clientInfo": part(self._meta, CLIENT_INFO) or revisions.identity(),
        }
        self._link.send(revisions.request(_HANDSHAKE_ID, "initialize", params))

    def _reopen_without_probe(self) -> None:
        """Restarts a server that the probe hung or ended. No client request was sent, so none runs twice."""
        self._is_probing = False
        self._link.close()
        self._link = self._opener(self)
        if self._paused:
            self._link.pause(True)
        self._send_handshake()

    def _receive_while_probing(self, frame: Frame, about: Id | None) -> None:
        message = parse(frame, SERVER, MAX_DEPTH)
        match message:
            case Response() if message.id == _HANDSHAKE_ID:
                self._on_handshake_reply(message)
            case Response():
                self._on_probe_reply(message)
            case Request(method="ping") if message.id is not None:
                self._link.send(revisions.result(message.id, {}))
            case Request():
                pass
            case _:
                self._listener.receive(frame)  # for the relay to report

    def _on_probe_reply(self, reply: Response) -> None:
        versions = revisions.items(reply.result, "supportedVersions", str)
        code = part(reply.members, "error").get("code")
        has_newer_version = not set(versions) <= set(revisions.HANDSHAKES)
        self._server_is_stateless = code in _STATELESS_ERRORS or has_newer_version
        if self._handshake_sent:
            return  # The server may yet accept the handshake, and would then hold us to it.
        if self._server_is_stateless:
            self._connect(None)
        else:
            self._send_handshake()

    def _on_handshake_reply(self, reply: Response) -> None:
        self._cache.needs_handshake = not (reply.failed or self._server_is_stateless)
        error = part(reply.members, "error")
        if not reply.failed:
            self._is_probing = False
            self._link.send(revisions.notification("notifications/initialized", {}))
            self._connect(Translator(self._link, self._listener, reply.result))
        elif self._server_is_stateless or error.get("code") in _NO_HANDSHAKE:
            self._connect(None)
        else:
            # The server's own words have not been scanned, so they stay out of the reason.
            diagnostics.warn("a handshake failed", error=mask(str(error.get("message")))[:MAX_QUOTE_LENGTH])
            self._fail("the server refused the handshake or cannot be reached; the gateway's log says why")

    def _connect(self, translator: Translator | None) -> None:
        """Ends the probing: from now on frames go through `translator`, or straight through if it is None."""
        waiting = self._waiting
        self._stop()
        self._translator = translator
        self._to_server = (translator or self._link).send
        self._to_client = (translator or self._listener).receive
        for frame in waiting:
            self._to_server(frame)

    def _set_timer(self, seconds: float, step: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, step)

    def _fail(self, reason: str) -> None:
        self.close()
        self._listener.ended(reason)

    def _stop(self) -> None:
        self._is_probing = False
        self._waiting = []
        self._to_server = _drop
        self._to_client = _drop
        if self._timer:
            self._timer.cancel()
        if self._translator:
            self._translator.close()


def _client_capabilities(capabilities: Object) -> Object:
    """The client's capabilities to declare to the server: those that are used within one call.

    Roots are left out, since servers ask for them once and keep them for every caller.
    """
    offer = {}
    if "sampling" in capabilities:
        offer["sampling"] = part(capabilities, "sampling")
    if "elicitation" in capabilities:
        offer["elicitation"] = {}
    return offer


def _drop(*_: object) -> None:
    pass
