"""The socket through which a confined client's hooks and servers reach the gate.

Any program in the sandbox can connect, so a request carries only an event or MCP frames. Each is given to an
ordinary door, whose command line, folder and environment were fixed before the sandbox started.
"""

import hmac
import os
import socket
import socketserver
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gatewright.gateway.doors.hooks import CLIENT_WAIT_SECONDS
from gatewright.gateway.doors.hooks.streams import MAX_EVENT_BYTES, Reply

MAX_HOOKS = 8  # at work at once
MAX_SERVERS = 64
MAX_CONNECTIONS = 256
MAX_LINE_BYTES = 16 << 10
MAX_REMEMBERED = 32
REQUEST_SECONDS = 30
STOP_SECONDS = 5

PYTHON = (sys.executable, "-P", "-m")


class Door(NamedTuple):
    """How to start one, outside."""

    command: Sequence[str]
    env: Mapping[str, str]
    has_server_inside: bool = False  # then its last argument will be the descriptor that leads there


class GateSocket(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(
        self,
        path: Path,
        token: str,
        project: Path,
        hook: Door,
        servers: Mapping[str, Door],
        before_hook: Callable[[bytes], None],
    ) -> None:
        super().__init__(str(path), socketserver.BaseRequestHandler)
        self._token = token.encode()
        self._project = project
        self._hook = hook
        self._servers = servers
        self._before_hook = before_hook
        self._connections = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._hooks = threading.BoundedSemaphore(MAX_HOOKS)
        self._lock = threading.Lock()
        self._replies: dict[bytes, tuple[str, Future[Reply]]] = {}
        self._awaited: dict[str, Future[socket.socket]] = {}
        self._relays: set[subprocess.Popen[bytes]] = set()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """At the end, waits until the doors have signed their last receipts."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()
            self.server_close()
            for relay in list(self._relays):
                relay.terminate()
                with suppress(subprocess.TimeoutExpired):
                    relay.wait(STOP_SECONDS)
                relay.kill()

    def verify_request(self, *_: object) -> bool:
        return self._connections.acquire(blocking=False)

    def finish_request(self, request: object, _: object) -> None:
        """Whatever goes wrong closes the connection, and the hook then refuses its call."""
        assert isinstance(request, socket.socket)
        try:
            with suppress(Exception):
                self._answer(request)
        finally:
            self._connections.release()

    def close_request(self, request: object) -> None:
        assert isinstance(request, socket.socket)
        request.close()

    shutdown_request = close_request  # a door may still hold the connection

    def _answer(self, connection: socket.socket) -> None:
        connection.settimeout(REQUEST_SECONDS)
        with connection.makefile("rb", buffering=0) as stream:
            token, kind, subject = stream.readline(MAX_LINE_BYTES).removesuffix(b"\n").split(b" ")
        if not hmac.compare_digest(token, self._token):
            return
        handlers = {b"hook": self._take_event, b"client": self._take_client, b"server": self._take_server}
        handlers[kind](connection, os.fsdecode(bytes.fromhex(subject.decode())))

    def _take_event(self, connection: socket.socket, caller: str) -> None:
        with self._hooks, connection.makefile("rb") as stream:
            status, output, errors = self._judged_once(stream.read(MAX_EVENT_BYTES + 1), caller)
        connection.sendall(b"%d %d\n" % (status, len(output)) + output + errors)

    def _judged_once(self, event: bytes, caller: str) -> Reply:
        """A project or an administrator may have our hook too. It gets the answer that ours got."""
        key = sha256(event).digest()
        with self._lock:
            first_caller, reply = self._replies.pop(key, (caller, Future()))
            if first_caller == caller:
                reply = Future()
                self._replies[key] = (caller, reply)
            if len(self._replies) > MAX_REMEMBERED:
                del self._replies[next(iter(self._replies))]
        if first_caller == caller:
            reply.set_result(self._judge(event))
        return reply.result(CLIENT_WAIT_SECONDS)

    def _judge(self, event: bytes) -> Reply:
        try:
            self._before_hook(event)
            done = subprocess.run(
                self._hook.command,
                env=self._hook.env,
                cwd=self._project,
                input=event,
                capture_output=True,
                start_new_session=True,
            )
        except Exception as error:
            return 2, b"", f"Gatewright refused this call. Its hook failed: {error}\n".encode()
        return 0 if done.returncode == 0 else 2, done.stdout, done.stderr

    def _take_client(self, client: socket.socket, name: str) -> None:
        door = self._servers.get(name)
        if door is None:
            client.sendall(b"unknown\n")
        elif not door.has_server_inside:
            client.sendall(b"outside\n")
            self._relay(door, client)
        else:
            ticket = os.urandom(16).hex()
            awaited: Future[socket.socket] = Future()
            self._awaited[ticket] = awaited
            try:
                client.sendall(f"inside {ticket}\n".encode())
                server = awaited.result(REQUEST_SECONDS)
            finally:
                self._awaited.pop(ticket, None)
            with server:
                self._relay(door, client, server.fileno())

    def _take_server(self, server: socket.socket, ticket: str) -> None:
        self._awaited.pop(ticket).set_result(server.dup())

    def _relay(self, door: Door, client: socket.socket, *descriptors: int) -> None:
        client.settimeout(None)
        with self._lock:
            if len(self._relays) >= MAX_SERVERS:
                return
            relay = subprocess.Popen(
                [*door.command, *map(str, descriptors)],
                env=door.env,
                cwd=self._project,
                stdin=client.fileno(),
                stdout=client.fileno(),
                stderr=subprocess.DEVNULL if sys.stderr.isatty() else None,  # the client has the screen
                pass_fds=descriptors,
                start_new_session=True,
            )
            self._relays.add(relay)
        relay.wait()
        self._relays.discard(relay)
