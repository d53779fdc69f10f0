"""An MCP client for an untrusted server, with limits of time and size."""

import itertools
import os
import select
import subprocess
import time
from collections.abc import Callable

from gatewright.errors import GatewrightError
from gatewright.gateway.mcp import replies, revisions, strict_json
from gatewright.gateway.mcp.strict_json import Object

MAX_BYTES = 4 << 20  # on both of its outputs, in all
MAX_LINES = 20_000
_TICK = 0.1
_MAX_DEPTH = 100


class ServerFault(GatewrightError):
    """The examination cannot go on. The message says what the server did."""


class NoAnswer(ServerFault):
    """No answer came."""


class Client:
    def __init__(self, process: subprocess.Popen[bytes], check: Callable[[], None]) -> None:
        """`check` is called during every wait, and may raise `ServerFault`."""
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        self._stdin, self._out, self._err = process.stdin, process.stdout.fileno(), process.stderr.fileno()
        os.set_blocking(self._stdin.fileno(), False)
        self._check, self._ids = check, itertools.count(1)
        self._open = [self._out, self._err]
        self._unsent, self._unread = b"", b""
        self._bytes = self._lines = 0
        self._answers: dict[int, Object] = {}
        self.meta: Object = {}  # for each request, in the stateless era
        self.said: list[str] = []  # the caller takes these two away
        self.logged = b""
        self.has_spoken = self.has_babbled = False

    def ask(self, method: str, params: Object, patience: float) -> Object:
        """The whole reply."""
        id, deadline = next(self._ids), time.monotonic() + patience
        params = revisions.with_meta(params, self.meta) if self.meta else params
        self.send(revisions.request(id, method, params))
        while id not in self._answers:
            if not self._open:
                raise NoAnswer(f"it exited before it answered {method}{self._hint()}")
            if time.monotonic() > deadline:
                raise NoAnswer(f"it did not answer {method} within {patience:g} s{self._hint()}")
            self._pump()
        return self._answers.pop(id)

    def send(self, frame: bytes) -> None:
        self._unsent += frame + b"\n"

    def idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._open and time.monotonic() < deadline:
            self._pump()

    def hang_up(self, patience: float) -> None:
        self._unsent = b""
        self._stdin.close()
        self.idle(patience)
        self.said.append(self._unread.decode(errors="replace"))

    def _hint(self) -> str:
        return ". Its output is not MCP" if self.has_babbled and not self.has_spoken else ""

    def _pump(self) -> None:
        self._check()
        writers = [self._stdin] if self._unsent and not self._stdin.closed else []
        readable, writable, _ = select.select(self._open, writers, [], _TICK)
        if writable:
            try:
                self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
            except BrokenPipeError:
                self._unsent = b""
        for descriptor in readable:
            if not (data := os.read(descriptor, 1 << 16)):
                self._open.remove(descriptor)
            self._bytes += len(data)
            if descriptor == self._err:
                self.logged += data
            else:
                *lines, self._unread = (self._unread + data).split(b"\n")
                for line in filter(bytes.strip, lines):
                    self._hear(line)
        if self._bytes > MAX_BYTES or self._lines > MAX_LINES:
            raise ServerFault(f"it wrote more than {MAX_BYTES >> 20} MiB or {MAX_LINES:,} lines")

    def _hear(self, line: bytes) -> None:
        self._lines += 1
        try:
            message, _ = strict_json.decode(line, _MAX_DEPTH)
        except ValueError:
            message = None
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            self.has_babbled = True
            self.said.append(line.decode(errors="replace"))
            return
        self.has_spoken = True
        self.said.append(strict_json.encode(message).decode(errors="replace"))  # without its escapes
        id = message.get("id")
        if "method" not in message:
            if type(id) is int:
                self._answers[id] = message
        elif isinstance(id, (int, str)):
            refusal = replies.error(id, revisions.METHOD_NOT_FOUND, "Method not found")
            self.send(revisions.result(id, {}) if message["method"] == "ping" else refusal)
