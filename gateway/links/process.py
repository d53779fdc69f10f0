"""A link to a program's stdin and stdout."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Protocol

from gatewright.detectors import is_secret_field, mask
from gatewright.errors import UsageError
from gatewright.gateway.links import Listener, Opener
from gatewright.gateway.links.outbox import Outbox
from gatewright.gateway.links.servers import Program
from gatewright.gateway.mcp import CLIENT, LineSplitter
from gatewright.gateway.system import settings
from gatewright.gateway.system.processes import ServerProcess

READ_BYTES = 1 << 16
MAX_FINAL_READS = 16
"""The most reads of an exited server's output. A grandchild may hold the pipe, so its end is not awaited."""
CHECK_SECONDS = 0.5
EXIT_SECONDS = 1.0
"""How long a server may take to exit by itself once its input is closed."""

_ALWAYS_INHERITED = ("PATH", "HOME", "PWD", "TMPDIR")


def process(program: Program, *, max_bytes: int) -> Opener:
    """Opens links to `program`. Each starts a new child process, which ends with the link."""
    return partial(Child, _Unconfined(program, {**_inherited(), **program.env}), max_bytes)


class Host(Protocol):
    """Where a child is started. Starting and stopping block, so they are `run` away from the loop."""

    def run(self, work: Callable[[], object]) -> None: ...

    def start(self) -> ServerProcess: ...

    def release(self) -> None:
        """Says that one child has finished with this host."""


class _Unconfined:
    def __init__(self, program: Program, env: Mapping[str, str]) -> None:
        self._program = program
        self._env = env

    def run(self, work: Callable[[], object]) -> None:
        threading.Thread(target=work).start()  # Python waits for it before it exits

    def start(self) -> ServerProcess:
        return ServerProcess(self._program.command, env=self._env, cwd=self._program.cwd)

    def release(self) -> None:
        pass


def _inherited() -> dict[str, str]:
    """Our environment without its credentials.

    It holds every server's, and each gets only those that its entry names.
    """
    return {name: value for name, value in settings.inheritable().items() if not _is_private(name, value)}


def _is_private(name: str, value: str) -> bool:
    if name in _ALWAYS_INHERITED or name.lower().endswith("_proxy"):
        return False
    return name.startswith("GATEWRIGHT_") or is_secret_field(name, value) or mask(value) != value


class Child:
    """A link to one child process. Frames that are sent before it has started wait for it."""

    def __init__(self, host: Host, max_bytes: int, listener: Listener) -> None:
        self._loop = asyncio.get_running_loop()
        self._host = host
        self._listener = listener
        self._splitter = LineSplitter(max_bytes)
        self._max_backlog = 2 * max_bytes
        self._process: ServerProcess | None = None
        self._outbox: Outbox | None = None
        self._early = bytearray()  # sent before it had started
        self._paused = False
        self._closed = False
        host.run(self._start)

    def send(self, frame: bytes) -> None:
        if self._closed:
            return
        outbox = self._outbox
        backlog = outbox.backlog[CLIENT] if outbox else len(self._early)
        if backlog > self._max_backlog:
            self._loop.call_soon(self._end, "the server has stopped reading its input")
        elif outbox is None:
            self._early += frame + b"\n"
        else:
            self._write(outbox, frame + b"\n")

    def pause(self, paused: bool) -> None:
        if paused != self._paused:
            self._paused = paused
            self._update_reader()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._process:
            self._loop.remove_reader(self._process.output_fd)
            self._loop.remove_writer(self._process.input_fd)
            self._stop(self._process)

    def _start(self) -> None:
        try:
            started = self._host.start()
        except (UsageError, OSError) as error:
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._on_start_failed, str(error))
            return
        try:
            self._loop.call_soon_threadsafe(self._on_started, started)
        except RuntimeError:
            started.stop(0)

    def _on_start_failed(self, reason: str) -> None:
        self._host.release()
        self._end(reason)

    def _stop(self, running: ServerProcess) -> None:
        self._host.run(partial(running.stop, EXIT_SECONDS))
        self._host.release()

    def _on_started(self, started: ServerProcess) -> None:
        if self._closed:
            self._stop(started)
            return
        self._process = started
        self._outbox = Outbox(started.input_fd)
        self._update_reader()
        self._write(self._outbox, bytes(self._early))
        self._early.clear()
        self._loop.call_later(CHECK_SECONDS, self._poll_for_exit, started)

    def _write(self, outbox: Outbox, data: bytes) -> None:
        was_pending = outbox.pending
        outbox.send(data, CLIENT)
        if outbox.pending and not was_pending:
            self._loop.add_writer(outbox.fd, self._flush, outbox)

    def _flush(self, outbox: Outbox) -> None:
        outbox.flush()
        if not outbox.pending:
            self._loop.remove_writer(outbox.fd)

    def _update_reader(self) -> None:
        if self._process and not self._closed:
            fd = self._process.output_fd
            if self._paused:
                self._loop.remove_reader(fd)
            else:
                self._loop.add_reader(fd, self._read, fd)

    def _read(self, fd: int) -> bool:
        """Pass on what is there to read, and say whether there may be more."""
        try:
            chunk = os.read(fd, READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            chunk = b""
        frames = self._splitter.feed(chunk) if chunk else self._splitter.finish()
        for frame in frames:
            if not self._closed:
                self._listener.receive(frame)
        if not chunk:
            self._end("the server exited")
        return not self._closed

    def _poll_for_exit(self, running: ServerProcess) -> None:
        if self._closed:
            return
        if running.has_exited() or (self._outbox and self._outbox.closed):
            for _ in range(MAX_FINAL_READS):
                if not self._read(running.output_fd):
                    break
            if self._closed or running.has_exited():
                self._end("the server exited")
            else:
                self._end("the server hung up")
        else:
            self._loop.call_later(CHECK_SECONDS, self._poll_for_exit, running)

    def _end(self, reason: str) -> None:
        if not self._closed:
            self.close()
            self._listener.ended(reason)
