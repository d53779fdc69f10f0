"""Finds out which era each side is of, and then either steps aside or hands over to a translator."""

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

_PROBE, _HELLO = "gatewright-probe", "gatewright-hello"
_STATELESS_ERRORS = (-32020, -32021, revisions.UNSUPPORTED_VERSION)
_NO_HANDSHAKE = (revisions.METHOD_NOT_FOUND, revisions.INVALID_PARAMS, *_STATELESS_ERRORS)


class Memory(Struct):
    """What one link has learnt for the next, so that a server need not die of the probe twice."""

    needs_handshake: bool = False


class Bridge:
    """A link to the client, and a listener to the server."""

    def __init__(self, opener: Opener, listener: Listener, memory: Memory) -> None:
        self._opener, self._listener, self._memory = opener, listener, memory
        self._to_server: Callable[[bytes], None] = self._first
        self._to_client: Callable[[Frame, Id | None], None] = listener.receive
        self._translator: Translator | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._waiting: list[bytes] = []
        self._meta: Object = {}
        self._probed = self._greeted = self._discovered = self._paused = False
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
        if self._probed:
            self._start_again()
        else:
            self._stop()
            self._listener.ended(reason)

    def _first(self, frame: bytes) -> None:
        message = parse(frame, CLIENT, MAX_DEPTH)
        if isinstance(message, Request) and message.id is None:
            self._link.send(frame)
            return
        self._waiting.append(frame)
        if not (isinstance(message, Request) and is_stateless(message.params)):
            self._settle(None)
            return
        self._meta = message.params["_meta"]
        self._to_server, self._to_client = self._wait, self._overhear
        if self._memory.needs_handshake:
            self._greet()
        else:
            self._probe()

    def _wait(self, frame: bytes) -> None:
        self._waiting.append(frame)
        if len(self._waiting) > MAX_WAITING:
            self._fail(f"more than {MAX_WAITING} messages were waiting for the server to start")

    def _probe(self) -> None:
        self._probed = True
        self._after(PROBE_SECONDS, self._greet)
        meta = {VERSION: revisions.STATELESS, CAPABILITIES: {}, CLIENT_INFO: revisions.identity()}
        self._link.send(revisions.request(_PROBE, "server/discover", {"_meta": meta}))

    def _greet(self) -> None:
        self._greeted = True
        if self._probed:
            self._after(STUCK_SECONDS, self._start_again)
        else:
            self._after(HANDSHAKE_SECONDS, lambda: self._fail("the server did not answer the handshake"))
        hello = {
            "protocolVersion": revisions.HANDSHAKES[0],
            "capabilities": _offer(part(self._meta, CAPABILITIES)),
            "clientInfo": part(self._meta, CLIENT_INFO) or revisions.identity(),
        }
        self._link.send(revisions.request(_HELLO, "initialize", hello))

    def _start_again(self) -> None:
        """No request of the client's has been sent yet, so none can run twice."""
        self._probed = False
        self._link.close()
        self._link = self._opener(self)
        if self._paused:
            self._link.pause(True)
        self._greet()

    def _overhear(self, frame: Frame, about: Id | None) -> None:
        match message := parse(frame, SERVER, MAX_DEPTH):
            case Response() if message.id == _HELLO:
                self._greeted_back(message)
            case Response():
                self._probed_back(message)
            case Request(method="ping") if message.id is not None:
                self._link.send(revisions.result(message.id, {}))
            case Request():
                pass
            case _:
                self._listener.receive(frame)  # for the relay to report

    def _probed_back(self, reply: Response) -> None:
        versions = revisions.items(reply.result, "supportedVersions", str)
        code = part(reply.members, "error").get("code")
        self._discovered = code in _STATELESS_ERRORS or not set(versions) <= set(revisions.HANDSHAKES)
        if self._greeted:
            return  # The server may yet accept the handshake, and would then hold us to it.
        if self._discovered:
            self._settle(None)
        else:
            self._greet()

    def _greeted_back(self, reply: Response) -> None:
        self._memory.needs_handshake = not (reply.failed or self._discovered)
        error = part(reply.members, "error")
        if not reply.failed:
            self._probed = False
            self._link.send(revisions.notification("notifications/initialized", {}))
            self._settle(Translator(self._link, self._listener, reply.result))
        elif self._discovered or error.get("code") in _NO_HANDSHAKE:
            self._settle(None)
        else:
            # The server's own words have not been scanned, so they stay out of the reason.
            diagnostics.warn("a handshake failed", error=mask(str(error.get("message")))[:MAX_QUOTE_LENGTH])
            self._fail("the server refused the handshake or cannot be reached; the gateway's log says why")

    def _settle(self, translator: Translator | None) -> None:
        waiting = self._waiting
        self._stop()
        self._translator = translator
        self._to_server = (translator or self._link).send
        self._to_client = (translator or self._listener).receive
        for frame in waiting:
            self._to_server(frame)

    def _after(self, seconds: float, step: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, step)

    def _fail(self, reason: str) -> None:
        self.close()
        self._listener.ended(reason)

    def _stop(self) -> None:
        self._probed, self._waiting = False, []
        self._to_server, self._to_client = _drop, _drop
        if self._timer:
            self._timer.cancel()
        if self._translator:
            self._translator.close()


def _offer(capabilities: Object) -> Object:
    """Only what can be asked within one call. Servers ask for roots once, and keep them for every caller."""
    offer = {"sampling": part(capabilities, "sampling")} if "sampling" in capabilities else {}
    if "elicitation" in capabilities:
        offer["elicitation"] = {}
    return offer


def _drop(*_: object) -> None:
    pass
