"""Both ends of a real `gatewright run`, played by the test one message at a time."""

import itertools
import json
import os
import select
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from support import rpc
from support.rpc import Json

PATIENCE = 60
"""Seconds before a test that is stuck gives up. No passing test waits for it."""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Peer:
    """The client's or the server's pair of pipes. Nothing is read until the test asks."""

    def __init__(self, reading: int, writing: int) -> None:
        self._reader = os.fdopen(reading, "rb", buffering=0)
        self._writer = os.fdopen(writing, "wb", buffering=0)
        self._unread = bytearray()
        os.set_blocking(writing, False)

    def send(self, *messages: object) -> None:
        self.write(b"".join(rpc.frame(message) + b"\n" for message in messages))

    def write(self, data: bytes) -> None:
        assert self.offer(data, PATIENCE) == len(data), "the gateway stopped reading"

    def offer(self, data: bytes, seconds: float) -> int:
        """Write until the pipe has stayed full for `seconds`. Returns how much was taken."""
        taken = 0
        while taken < len(data) and select.select([], [self._writer], [], seconds)[1]:
            taken += self._writer.write(memoryview(data)[taken:]) or 0
        return taken

    def receive(self) -> Any:
        """The next message, or None at end of file."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            assert select.select([self._reader], [], [], PATIENCE)[0], "the gateway sent nothing"
            if not (chunk := self._reader.read(1 << 16)):
                return None
            self._unread += chunk
        line = self._unread[:end]
        del self._unread[: end + 1]
        return json.loads(line)

    def stop_writing(self) -> None:
        self._writer.close()

    def stop_reading(self) -> None:
        self._reader.close()

    def close(self) -> None:
        self.stop_writing()
        self.stop_reading()


class Wire:
    def __init__(self, gateway: subprocess.Popen[bytes], client: Peer, link: socket.socket) -> None:
        pid, (reading, writing), _, _ = socket.recv_fds(link, 32, 2)
        self.gateway, self.client, self.server = gateway, client, Peer(reading, writing)
        self.server_pid = int(pid)
        self._link = link
        self._ids = itertools.count(1000)

    def ask(self, method: str, params: Json, answer: Json) -> Json:
        """The reply to one request, which the server answers with `answer` if it gets there."""
        id = next(self._ids)
        # The marker follows the request through the gateway, so its arrival alone proves a refusal.
        marker = rpc.notification("notifications/marker")
        self.client.send(rpc.request(id, method, **params), marker)
        if (arrived := self.server.receive()) != marker:
            assert (arrived["id"], self.server.receive()) == (id, marker)
            self.server.send(rpc.result(id, **answer))
        reply: Json = self.client.receive()
        assert reply["id"] == id
        return reply

    def call(self, tool: str, /, **arguments: Any) -> Json:
        return self.ask("tools/call", {"name": tool, "arguments": arguments}, {"content": rpc.text("done")})

    def verdict(self, tool: str, /, **arguments: Any) -> str:
        refusal = rpc.decision(self.call(tool, **arguments))
        return refusal["verdict"] if refusal else "allow"

    def list_tools(self, *tools: Json) -> None:
        self.ask("tools/list", {}, {"tools": tools})

    def exit_server(self, status: int = 0) -> None:
        """End the server's process. Its pipes stay open in the test, as they would in a grandchild."""
        with suppress(OSError):
            self._link.sendall(b"%d" % status)

    def finish(self) -> int:
        """End the session in good order, so that every receipt is written. Returns the exit status."""
        self.client.stop_writing()
        assert self.server.receive() is None
        self.exit_server()
        return self.gateway.wait(PATIENCE)

    def close(self) -> None:
        self.client.close()
        self.server.close()
        self._link.close()
