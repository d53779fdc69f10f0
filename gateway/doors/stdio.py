"""The stdio door: this process's stdin and stdout on one side, a child's on the other.

It is a bare poll loop because an asyncio round trip costs more than judging and signing a call.
"""

import os
import select
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from gatewright.errors import UsageError
from gatewright.gateway.gate import CallResult, Gate
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates
from gatewright.gateway.links.outbox import Outbox
from gatewright.gateway.links.relays import RelayOptions, new_relay, time_limit
from gatewright.gateway.links.reports import Reports
from gatewright.gateway.links.workers import Workers
from gatewright.gateway.mcp import (
    CLIENT,
    SERVER,
    Command,
    LineSplitter,
    Relay,
    Report,
    Send,
    Side,
)
from gatewright.gateway.storage.wrapped_servers import Marks
from gatewright.gateway.system import diagnostics, settings
from gatewright.gateway.system.processes import ServerProcess
from gatewright.gateway.system.signals import STOP_SIGNALS, signal_pipe

if TYPE_CHECKING:
    from gatewright.gateway.mcp.call_timeout import CallTimeout

STDIN, STDOUT = 0, 1
READ_BYTES = 1 << 16
BACKLOG_BYTES = 1 << 20
"""A side is not read while this much of what it caused is waiting to be written."""
IDLE_MILLISECONDS = 5
"""Past the kernel's next tick. A sooner timeout reprograms the timer at each wait, which is slow in a VM."""

# After the client's last request, counted from the last sign of progress:
HOLD_SECONDS = 5.0
"""The server's input stays open for unanswered calls, because many servers drop them at end of file."""
ANSWER_SECONDS = 10.0
"""Once its input is closed, a server may take this long over unanswered calls,"""
EXIT_SECONDS = 2.0
"""and this long to exit if there are none."""


def run(
    start: Callable[[], ServerProcess],
    gates: Gates,
    gate: Gate,
    *,
    server: str,
    folders: tuple[str, ...],
    options: RelayOptions,
    call_timeout: float | None = None,
    clean_up: Callable[[], None] = lambda: None,
) -> int:
    """Relay for the server that `start` gives until either side is done. Returns this process's status.

    If it has to end the process instead of returning, it calls `clean_up` first.
    """
    relay = new_relay(gate, server, folders, options)
    timeout = time_limit(relay, call_timeout)
    workers = Workers()
    mark = Marks(settings.home_path(), gate.session_name).held(gate.server_name)
    with mark, signal_pipe() as signals, _non_blocking(STDOUT):
        status = _Door(gates, gate, relay, timeout, workers, start, signals, options.max_bytes).run()
    if workers.busy:
        clean_up()
        os._exit(status)  # a scan cannot be interrupted, and its runtime may abort if Python ends beneath it
    return status


class _Door:
    def __init__(
        self,
        gates: Gates,
        gate: Gate,
        relay: Relay,
        timeout: "CallTimeout | None",
        workers: Workers,
        start: Callable[[], ServerProcess],
        signals: int,
        max_bytes: int,
    ) -> None:
        process = start()
        self._gate, self._relay, self._process, self._signals = gate, relay, process, signals
        self._gates = gates
        self._timeout, self._start, self._max_bytes = timeout, start, max_bytes
        self._workers, self._reports = workers, Reports()
        self._inputs: dict[int, Side] = {STDIN: CLIENT, process.output_fd: SERVER}  # until end of file
        self._splitters = {side: LineSplitter(max_bytes) for side in self._inputs.values()}
        self._to_client, self._to_server = Outbox(STDOUT), Outbox(process.input_fd)
        self._poll = select.poll()
        self._watch()
        self._congested = False
        self._parent = os.getppid()
        self._stop_signal: int | None = None
        self._server_exited = False
        self._next_tick = self._next_look = 0.0
        self._progress: object = None
        self._progress_at = 0.0

    def run(self) -> int:
        patience = 0.0
        try:
            self._gates.warm_up()  # while the server starts
            reason, patience = self._relay_until_done()
            self._perform(self._relay.stop_holding(), CLIENT)
            self._await_scans()
            self._inputs.clear()
            self._perform(self._relay.close(reason), SERVER)
            self._to_server.close()
        finally:
            self._gate.flush()
            status = self._process.stop(patience)
        self._watch()
        while self._to_client.pending and self._stop_signal is None:
            self._turn()
        self._to_client.close()
        self._gate.flush()
        return status if self._stop_signal is None else 128 + self._stop_signal

    def _relay_until_done(self) -> tuple[str, float]:
        """Returns why open requests will get no answer, and how long the server may take to exit."""
        while True:
            self._turn()
            if self._timeout and (failure := self._keep_time(self._timeout)):
                return failure, 0
            output = self._process.output_fd
            if self._stop_signal is not None:
                return "the gateway was stopped before the server answered", 0
            if self._to_client.closed:
                return "the client has gone", EXIT_SECONDS
            if self._server_exited or output not in self._inputs:
                self._drain(output)
                return "the server exited before it answered", EXIT_SECONDS
            if (STDIN not in self._inputs or self._to_server.closed) and self._wind_down():
                return "the server had not answered when its input ended", 0

    def _keep_time(self, timeout: "CallTimeout") -> str | None:
        """Replace a server that has overrun. Returns why the session cannot go on, if it cannot."""
        if (now := time.monotonic()) >= self._next_look and self._stop_signal is None:
            self._next_look = now + TICK_SECONDS / 2
            if timeout.is_overdue(listening=not self._is_paused(SERVER)):
                if self._to_server.closed:
                    return "a request ran past its time limit"
                self._restart(timeout)
        if timeout.failure:
            diagnostics.warn("lost the server", cause=timeout.failure)
        return timeout.failure

    def _restart(self, timeout: "CallTimeout") -> None:
        diagnostics.warn("a request overran call_timeout: restarting", server=self._gate.server_name)
        self._to_server.close()
        self._inputs.pop(self._process.output_fd, None)
        self._perform(timeout.abandon(), SERVER)
        self._gate.flush()
        self._process.stop(0)
        try:
            self._process = self._start()
        except UsageError as error:
            timeout.failure = str(error).rstrip(".")
        else:
            self._inputs[self._process.output_fd] = SERVER
            self._splitters[SERVER] = LineSplitter(self._max_bytes)
            self._to_server, self._server_exited = Outbox(self._process.input_fd), False
            self._perform(timeout.resume(), CLIENT)
        self._congested = True
        self._watch()

    def _await_scans(self) -> None:
        """What the server said before it went still reaches a client that is there to read it."""
        self._inputs.pop(self._process.output_fd, None)
        self._to_server.close()
        self._watch()
        while self._relay.is_scanning and self._stop_signal is None and not self._to_client.closed:
            self._turn()

    def _turn(self) -> None:
        """Wait for something to happen, and handle it."""
        ready = self._poll.poll(IDLE_MILLISECONDS if self._gate.has_unsigned_results else TICK_SECONDS * 1000)
        if not ready:
            self._gate.flush()
        for fd, events in ready:
            if fd in self._inputs:
                self._read(fd)
            elif fd == self._signals:
                self._handle_signals()
            elif fd == self._workers.fd:
                for scan in self._workers.collect():
                    self._perform(self._relay.scanned(scan), SERVER)
            else:
                outbox = self._to_client if fd == STDOUT else self._to_server
                if events & (select.POLLERR | select.POLLHUP):
                    outbox.close()
                    self._watch()
                else:
                    outbox.flush()
        congested = self._to_client.pending or self._to_server.pending or self._workers.busy > 0
        if congested or self._congested:
            self._congested = congested
            self._watch()
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + TICK_SECONDS
            self._tick()

    def _tick(self) -> None:
        self._gates.tick()
        # A dead client's pipes stay open if another of its children inherited them.
        if os.getppid() != self._parent:
            self._to_client.close()
        if self._relay.is_holding:
            self._tick_holds()

    def _tick_holds(self) -> None:
        """The client is heard out first, so that an approval never overtakes a cancellation."""
        heard_all = self._hear_client()
        gone = self._to_client.closed or self._to_server.closed or self._server_exited
        if gone or STDIN not in self._inputs or self._stop_signal is not None:
            self._perform(self._relay.stop_holding(), CLIENT)
        else:
            self._perform(self._relay.tick(heard_all=heard_all), CLIENT)
        self._congested = True
        self._watch()

    def _hear_client(self) -> bool:
        for _ in range(BACKLOG_BYTES // READ_BYTES):
            if STDIN not in self._inputs or self._backlog(CLIENT) >= BACKLOG_BYTES:
                break
            if not select.select([STDIN], [], [], 0)[0]:
                return True
            self._read(STDIN)
        return False

    def _backlog(self, side: Side) -> int:
        return self._to_client.backlog[side] + self._to_server.backlog[side]

    def _is_paused(self, side: Side) -> bool:
        return self._backlog(side) >= BACKLOG_BYTES or (side == SERVER and self._relay.is_full)

    def _watch(self) -> None:
        """Choose what to wait for. A hang-up is reported even where nothing is asked for.

        Each side is paused only by the backlog that it caused. A server that will not read until it has
        written is therefore still read, however much is waiting for it.
        """
        self._poll = select.poll()
        self._poll.register(self._signals, select.POLLIN)
        self._poll.register(self._workers.fd, select.POLLIN)
        for fd, side in self._inputs.items():
            self._poll.register(fd, 0 if self._is_paused(side) else select.POLLIN)
        for outbox in (self._to_client, self._to_server):
            if not outbox.closed:
                self._poll.register(outbox.fd, select.POLLOUT if outbox.pending else 0)

    def _read(self, fd: int) -> bool:
        """Relay what is there to read, and say whether there may be more."""
        side = self._inputs[fd]
        try:
            chunk = os.read(fd, READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        splitter = self._splitters[side]
        for frame in splitter.feed(chunk) if chunk else splitter.finish():
            self._perform(self._relay.receive(side, frame), side)
        if not chunk:
            del self._inputs[fd]
            self._watch()
        return bool(chunk)

    def _drain(self, fd: int) -> None:
        """Relay a dead server's last words. A grandchild may hold the pipe, so its end is not awaited."""
        for _ in range(BACKLOG_BYTES // READ_BYTES):
            if fd not in self._inputs or not self._read(fd):
                break
        for frame in self._splitters[SERVER].finish():
            self._perform(self._relay.receive(SERVER, frame), SERVER)

    def _perform(self, commands: list[Command], cause: Side) -> None:
        outbox = self._to_client
        for command in commands:
            if isinstance(command, Send):
                outbox = self._to_client if command.to == CLIENT else self._to_server
                outbox.send(command.data + b"\n", cause)
            elif isinstance(command, CallResult):
                outbox.then(partial(self._gate.record_result, command))
            elif isinstance(command, Report):
                self._reports.tell(command)
            else:
                self._workers.submit(command)

    def _handle_signals(self) -> None:
        for number in os.read(self._signals, 256):
            if number in STOP_SIGNALS:
                self._stop_signal = number
        self._server_exited = self._process.has_exited()

    def _wind_down(self) -> bool:
        """Take the next step once no more requests can reach the server. True when it is time to stop it."""
        self._perform(self._relay.stop_holding(), CLIENT)
        now, closed = time.monotonic(), self._to_server.closed
        unanswered = self._relay.unanswered()
        progress = (closed, self._to_server.written, unanswered)
        # Neither a slow client nor a slow scan is the server's fault.
        if progress != self._progress or self._to_client.pending or self._relay.is_scanning:
            self._progress, self._progress_at = progress, now
        quiet = now - self._progress_at
        if closed:
            return quiet >= (ANSWER_SECONDS if unanswered else EXIT_SECONDS)
        if quiet >= HOLD_SECONDS or not (unanswered or self._to_server.pending):
            self._to_server.close()
            self._watch()
            self._process.close_input()
        return False


@contextmanager
def _non_blocking(fd: int) -> Iterator[None]:
    """Files never block, and a terminal's mode is shared with the shell, so both are left as they are."""
    mode, was_blocking = os.fstat(fd).st_mode, os.get_blocking(fd)
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        os.set_blocking(fd, False)
    try:
        yield
    finally:
        os.set_blocking(fd, was_blocking)
