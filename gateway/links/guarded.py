"""Wraps a link to a server, so that every message on it passes the relay and the gate."""

import asyncio
import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from gatewright.gateway.gate import CallResult, Gate
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates
from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.links.relays import RelayOptions, new_relay, time_limit
from gatewright.gateway.links.reports import Reports
from gatewright.gateway.links.workers import Workers
from gatewright.gateway.mcp import CLIENT, SERVER, Command, Frame, Report, Scan, Send
from gatewright.gateway.mcp.call_timeout import CallTimeout
from gatewright.gateway.mcp.messages import Id
from gatewright.gateway.system import diagnostics
from gatewright.policies import Session

if TYPE_CHECKING:
    from gatewright.gateway.telemetry.tracing import Tracing


class Guard:
    """Opens guarded links, and runs their scans and result receipts. Make it on their event loop."""

    def __init__(
        self,
        gates: Gates,
        *,
        max_bytes: int,
        max_depth: int,
        ask_timeout: float = 0,
        tracing: "Tracing | None" = None,
    ) -> None:
        self.loop = asyncio.get_running_loop()
        self.relay_options = RelayOptions(max_bytes, max_depth, ask_timeout, tracing)
        self._links: weakref.WeakSet[_Guarded] = weakref.WeakSet()
        self._gates = gates
        gates.warm_up()
        self._workers = Workers()
        self._after_scan: dict[int, Callable[[], None]] = {}
        self._ended: list[tuple[Gate, CallResult]] = []
        self.loop.add_reader(self._workers.fd, self._collect)

    @property
    def is_scanning(self) -> bool:
        return self._workers.busy > 0

    def open_calls(self) -> int:
        return sum(link.open_calls() for link in self._links)

    def guarded(
        self,
        opener: Opener,
        *,
        session: str,
        server: str,
        caller: Session,
        folders: tuple[str, ...],
        call_timeout: float | None = None,
    ) -> Opener:
        """Wraps `opener`, so that each link that it opens has a gate and a relay of its own."""

        def open(listener: Listener) -> _Guarded:
            gate = self._gates.open(session, server, caller, relays=True)
            link = _Guarded(self, gate, server, folders, opener, listener, call_timeout)
            self._links.add(link)
            return link

        return open

    def scan(self, scan: Scan, then: Callable[[], None]) -> None:
        self._after_scan[id(scan)] = then
        self._workers.submit(scan)

    def record_result(self, gate: Gate, result: CallResult) -> None:
        """Queues a result's receipt."""
        # The loop's next turn writes the reply, and the one after signs, while the client reads.
        if not self._ended:
            self.loop.call_soon(self.loop.call_soon, self.flush)
        self._ended.append((gate, result))

    def flush(self) -> None:
        """Signs the queued results."""
        ended = self._ended
        self._ended = []
        for gate, result in ended:
            gate.record_result(result)
            gate.flush()

    def _collect(self) -> None:
        for scan in self._workers.collect():
            self.loop.call_soon(self._after_scan.pop(id(scan)))


class _Guarded:
    """A `Link` to the client, and a `Listener` to the server."""

    def __init__(
        self,
        guard: Guard,
        gate: Gate,
        server: str,
        folders: tuple[str, ...],
        opener: Opener,
        listener: Listener,
        call_timeout: float | None,
    ) -> None:
        self._guard = guard
        self._gate = gate
        self._server = server
        self._listener = listener
        self._relay = new_relay(gate, server, folders, guard.relay_options)
        timeout = time_limit(self._relay, call_timeout)
        if timeout:
            guard.loop.call_later(TICK_SECONDS, self._check_timeout, timeout, opener)
        self._reports = Reports()
        self._paused = False
        self._ticking = False
        self._closed = False
        self._ending: str | None = None  # why the server went, while its last messages are scanned
        self._link = opener(self)

    def open_calls(self) -> int:
        if self._closed:
            return 0
        return self._relay.open_calls()

    def send(self, frame: bytes) -> None:
        if not self._closed:
            self._perform(self._relay.receive(CLIENT, frame))

    def pause(self, paused: bool) -> None:
        self._paused = paused
        self._regulate()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._link.close()
            self._perform(self._relay.close("the client has gone"))
            self._guard.flush()

    def receive(self, frame: Frame, about: Id | None = None) -> None:
        if not self._closed:
            self._perform(self._relay.receive(SERVER, frame), about)
            if self._relay.is_scanning:
                self._regulate()

    def ended(self, reason: str) -> None:
        diagnostics.warn("lost a server", server=self._server, cause=reason)
        self._ending = reason
        self._perform(self._relay.stop_holding())
        self._finish()

    @property
    def _is_connected(self) -> bool:
        """Whether the client and the server are both still there."""
        return not self._closed and self._ending is None

    def _finish(self) -> None:
        """Tells the client that the server has gone, once its last messages have been delivered."""
        if self._ending is None or self._closed or self._relay.is_scanning:
            return
        self._perform(self._relay.close(self._ending))
        self._guard.flush()
        if not self._closed:
            self._closed = True
            self._listener.ended(self._ending)

    def _scanned(self, scan: Scan, about: Id | None) -> None:
        if not self._closed:
            self._perform(self._relay.scanned(scan), about)
            self._regulate()
            self._finish()

    def _regulate(self) -> None:
        """Applies backpressure: the server is not read while the client or the scans are behind."""
        if self._is_connected:
            self._link.pause(self._paused or self._relay.is_full)

    def _tick(self) -> None:
        self._ticking = False
        if self._is_connected:
            self._perform(self._relay.tick(heard_all=True) + self._relay.announce_tools())

    def _check_timeout(self, timeout: CallTimeout, opener: Opener) -> None:
        """Restarts a server that has overrun."""
        if not self._is_connected:
            return
        self._guard.loop.call_later(TICK_SECONDS, self._check_timeout, timeout, opener)
        if timeout.failure:
            self._link.close()
            self.ended(timeout.failure)
        elif timeout.is_overdue(listening=not (self._paused or self._relay.is_full)):
            diagnostics.warn("a request overran call_timeout: restarting", server=self._server)
            self._link.close()
            self._link = opener(self)
            self._perform(timeout.abandon() + timeout.resume())
            self._regulate()

    def _perform(self, commands: list[Command], about: Id | None = None) -> None:
        """Carries out the relay's commands. `about` is the request that the server's message belongs to."""
        for command in commands:
            if isinstance(command, Send):
                if self._closed:
                    continue
                if command.to == CLIENT:
                    self._listener.receive(command.data, about)
                    about = None  # any others had only been waiting behind this one
                elif self._ending is None:
                    self._link.send(command.data)
            elif isinstance(command, CallResult):
                self._guard.record_result(self._gate, command)
            elif isinstance(command, Report):
                self._reports.tell(command)
            else:
                self._guard.scan(command, partial(self._scanned, command, about))
        if (self._relay.is_holding or self._relay.omits_tools) and not self._ticking:
            self._ticking = True
            self._guard.loop.call_later(TICK_SECONDS, self._tick)
