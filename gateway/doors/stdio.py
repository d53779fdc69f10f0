"""The stdio door: this process's stdin and stdout on one side, a child's on the other.

It is a bare poll loop because an asyncio round trip costs more than judging and signing a call.
"""

import os
import select
import signal
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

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
from gatewright.gateway.system import allocator, diagnostics, settings
from gatewright.gateway.system.signals import STOP_SIGNALS, signal_pipe

if TYPE_CHECKING:
    from gatewright.gateway.mcp.call_timeout import CallTimeout

STDIN, STDOUT = 0, 1
READ_BYTES = 1 << 16
BACKLOG_BYTES = 1 << 20
"""A side is not read while this much output that it caused is waiting to be written."""
IDLE_MILLISECONDS = 5
"""How long the door must be idle before it signs the waiting results.

A timeout before the kernel's next tick would reprogram the timer at each wait, which is slow in a VM.
"""

# After the client's last request, counted from the last sign of progress:
HOLD_SECONDS = 5.0
"""The server's input stays open for unanswered calls, because many servers drop them at end of file."""
ANSWER_SECONDS = 10.0
"""Once its input is closed, a server has this long to answer the open calls."""
EXIT_SECONDS = 2.0
"""Once its input is closed, a server with no open calls has this long to exit."""


class Server(Protocol):
    """What the door uses of a `ServerProcess`."""

    input_fd: int
    output_fd: int

    def has_exited(self) -> bool: ...

    def close_input(self) -> None: ...

    def stop(self, patience: float) -> int: ...


def run(
    start: Callable[[], Server],
    gates: Gates,
    gate: Gate,
    *,
    server: str,
    folders: tuple[str, ...],
    options: RelayOptions,
    call_timeout: float | None = None,
    clean_up: Callable[[], None] = lambda: None,
) -> int:
    """Starts the server, and relays until either side is done. Returns this process's exit status.

    If it has to end the process instead of returning, it calls `clean_up` first.
    """
    relay = new_relay(gate, server, folders, options)
    timeout = time_limit(relay, call_timeout)
    workers = Workers()
    mark = Marks(settings.home_path(), gate.session_name).held(gate.server_name)
    with mark, signal_pipe((*STOP_SIGNALS, signal.SIGTSTP)) as signals, _non_blocking(STDOUT):
        status = _Door(gates, gate, relay, timeout, workers, start, signals, options.max_bytes).run()
    if workers.busy:
        clean_up()
        os._exit(status)  # a scan cannot be interrupted, and its runtime may abort if Python ends beneath it
    return status


class _Door:
    """The poll loop: it feeds both sides' lines to the relay, and carries out the relay's commands."""

    def __init__(
        self,
        gates: Gates,
        gate: Gate,
        relay: Relay,
        timeout: "CallTimeout | None",
        workers: Workers,
        start: Callable[[], Server],
        signals: int,
        max_bytes: int,
    ) -> None:
        self._gates = gates
        self._gate = gate
        self._relay = relay
        self._timeout = timeout
        self._workers = workers
        self._start = start
        self._signals = signals
        self._max_bytes = max_bytes
        self._reports = Reports()

        self._process = start()
        self._inputs: dict[int, Side] = {STDIN: CLIENT, self._process.output_fd: SERVER}  # until end of file
        self._splitters = {side: LineSplitter(max_bytes) for side in self._inputs.values()}
        self._to_client = Outbox(STDOUT)
        self._to_server = Outbox(self._process.input_fd)
        self._poll = select.poll()
        self._watch()

        self._congested = False  # whether the next turn must choose again what to wait for
        self._parent = os.getppid()
        self._stop_signal: int | None = None
        self._server_exited = False
        self._next_tick = 0.0
        self._next_timeout_check = 0.0
        self._progress: object = None  # the state in which `_wind_down` last saw the server
        self._progress_at = 0.0

    def run(self) -> int:
        patience = 0.0
        try:
            self._gates.warm_up()  # while the server starts
            allocator.give_back()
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
        if self._stop_signal is not None:
            return 128 + self._stop_signal
        return status

    def _relay_until_done(self) -> tuple[str, float]:
        """Returns why open requests will get no answer, and how long the server may take to exit."""
        while True:
            self._turn()
            if self._timeout:
                failure = self._check_timeout(self._timeout)
                if failure:
                    return failure, 0
            output = self._process.output_fd
            if self._stop_signal is not None:
                return "the gateway was stopped before the server answered", 0
            if self._to_client.closed:
                return "the client has gone", EXIT_SECONDS
            if self._server_exited or output not in self._inputs:
                self._drain_server(output)
                return "the server exited before it answered", EXIT_SECONDS
            no_more_requests = STDIN not in self._inputs or self._to_server.closed
            if no_more_requests and self._wind_down():
                return "the server had not answered when its input ended", 0

    def _check_timeout(self, timeout: "CallTimeout") -> str | None:
        """Restarts a server that has overrun. Returns why the session cannot go on, if it cannot."""
        now = time.monotonic()
        if now >= self._next_timeout_check and self._stop_signal is None:
            self._next_timeout_check = now + TICK_SECONDS / 2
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
            self._to_server = Outbox(self._process.input_fd)
            self._server_exited = False
            self._perform(timeout.resume(), CLIENT)
        self._congested = True
        self._watch()

    def _await_scans(self) -> None:
        """Delivers the server's last messages once they are scanned, unless the client has gone."""
        self._inputs.pop(self._process.output_fd, None)
        self._to_server.close()
        self._watch()
        while self._relay.is_scanning and self._stop_signal is None and not self._to_client.closed:
            self._turn()

    def _turn(self) -> None:
        """Waits for something to happen, and handles it."""
        milliseconds = IDLE_MILLISECONDS if self._gate.has_unsigned_results else TICK_SECONDS * 1000
        ready = self._poll.poll(milliseconds)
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
                self._write(fd, events)
        congested = self._to_client.pending or self._to_server.pending or self._workers.busy > 0
        if congested or self._congested:
            self._congested = congested
            self._watch()
        now = time.monotonic()
        if now >= self._next_tick:
            self._next_tick = now + TICK_SECONDS
            self._tick()

    def _tick(self) -> None:
        self._gates.tick()
        # A dead client's pipes stay open if another of its children inherited them.
        if os.getppid() != self._parent:
            self._to_client.close()
        if self._relay.is_holding:
            self._tick_holds()
        if self._relay.omits_tools:
            self._perform(self._relay.announce_tools(), SERVER)
            self._congested = True

    def _tick_holds(self) -> None:
        """Moves on the calls that wait for approval."""
        # The client is read first, so that an approval never overtakes a cancellation.
        heard_all = self._drain_client()
        gone = self._to_client.closed or self._to_server.closed or self._server_exited
        if gone or STDIN not in self._inputs or self._stop_signal is not None:
            self._perform(self._relay.stop_holding(), CLIENT)
        else:
            self._perform(self._relay.tick(heard_all=heard_all), CLIENT)
        self._congested = True
        self._watch()

    def _drain_client(self) -> bool:
        """Relays what the client has sent so far. Returns whether that was all of it."""
        for _ in range(BACKLOG_BYTES // READ_BYTES):
            if STDIN not in self._inputs or self._backlog(CLIENT) >= BACKLOG_BYTES:
                break
            readable, _, _ = select.select([STDIN], [], [], 0)
            if not readable:
                return True
            self._read(STDIN)
        return False

    def _backlog(self, side: Side) -> int:
        return self._to_client.backlog[side] + self._to_server.backlog[side]

    def _is_paused(self, side: Side) -> bool:
        if self._backlog(side) >= BACKLOG_BYTES:
            return True
        return side == SERVER and self._relay.is_full

    def _watch(self) -> None:
        """Chooses what to wait for. A hang-up is reported even where nothing is asked for.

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
        """Relays what is there to read. Returns whether there may be more."""
        side = self._inputs[fd]
        try:
            chunk = os.read(fd, READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        splitter = self._splitters[side]
        frames = splitter.feed(chunk) if chunk else splitter.finish()
        for frame in frames:
            self._perform(self._relay.receive(side, frame), side)
        if not chunk:
            del self._inputs[fd]
            self._watch()
        return bool(chunk)

    def _write(self, fd: int, events: int) -> None:
        outbox = self._to_client if fd == STDOUT else self._to_server
        if events & (select.POLLERR | select.POLLHUP):
            outbox.close()
            self._watch()
        else:
            outbox.flush()

    def _drain_server(self, fd: int) -> None:
        """Relays what a server wrote before it exited."""
        # A grandchild may hold the pipe open, so its end is not awaited.
        for _ in range(BACKLOG_BYTES // READ_BYTES):
            if fd not in self._inputs or not self._read(fd):
                break
        for frame in self._splitters[SERVER].finish():
            self._perform(self._relay.receive(SERVER, frame), SERVER)

    def _perform(self, commands: list[Command], cause: Side) -> None:
        """Carries out the relay's commands. A result is recorded once the reply before it is written."""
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
            elif number == signal.SIGTSTP:  # Ctrl-Z waits until here, where no lock is held
                os.kill(os.getpid(), signal.SIGSTOP)
        self._server_exited = self._process.has_exited()

    def _wind_down(self) -> bool:
        """Shuts the server down by steps, once no requests can reach it. True when it is time to stop it."""
        self._perform(self._relay.stop_holding(), CLIENT)
        now = time.monotonic()
        closed = self._to_server.closed
        unanswered = self._relay.unanswered()
        progress = (closed, self._to_server.written, unanswered)
        # Neither a slow client nor a slow scan is the server's fault.
        if progress != self._progress or self._to_client.pending or self._relay.is_scanning:
            self._progress = progress
            self._progress_at = now
        quiet = now - self._progress_at
        if closed:
            patience = ANSWER_SECONDS if unanswered else EXIT_SECONDS
            return quiet >= patience
        is_busy = unanswered or self._to_server.pending
        if quiet >= HOLD_SECONDS or not is_busy:
            self._to_server.close()
            self._watch()
            self._process.close_input()
        return False


@contextmanager
def _non_blocking(fd: int) -> Iterator[None]:
    """Makes a pipe or a socket non-blocking for a while."""
    mode = os.fstat(fd).st_mode
    was_blocking = os.get_blocking(fd)
    # A file never blocks, and a terminal's mode is shared with the shell.
    if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
        os.set_blocking(fd, False)
    try:
        yield
    finally:
        os.set_blocking(fd, was_blocking)
