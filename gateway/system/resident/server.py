"""Accepts the resident process's connections, and knows when it should leave."""

import os
import select
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress

from gatewright.gateway.system import allocator
from gatewright.gateway.system.resident.connection import STARTING_SECONDS, Connection

IDLE_SECONDS = 15 * 60
TICK_SECONDS = 0.5
CODE_CHECK_SECONDS = 2.0
REQUEST_SECONDS = 60.0  # by when every caller has given up
MAX_THREADS = 128

Handler = Callable[[Connection, list[bytes]], None]


class Server:
    """A connection carries one request, whose first part names its handler."""

    def __init__(self, listener: socket.socket, path: str, handlers: Mapping[bytes, Handler]) -> None:
        self._listener = listener
        self._path = path
        self._handlers = {b"status": _tell_status, **handlers}
        self._inode = os.stat(path).st_ino
        self._started = time.time()
        self._code_checked = time.monotonic()
        self._has_worked = threading.Event()
        self._requests: dict[Future[None], float] = {}  # each with its deadline

    def serve(self) -> None:
        """Returns when it is idle, outdated or stuck, or its socket is gone.

        Its threads may still be running.
        """
        last_request = time.monotonic()
        threads = ThreadPoolExecutor(MAX_THREADS)
        with self._listener:
            while (
                self._has_socket() and not self._is_stuck() and time.monotonic() - last_request < IDLE_SECONDS
            ):
                if not select.select([self._listener], [], [], TICK_SECONDS)[0]:
                    self._tidy()
                elif self._is_outdated():
                    break
                else:
                    self._accept(threads)
                    last_request = time.monotonic()
            if self._has_socket():
                os.unlink(self._path)
        for request, deadline in self._requests.items():
            wait([request], max(deadline - time.monotonic(), 0))

    def _accept(self, threads: ThreadPoolExecutor) -> None:
        try:
            peer, _ = self._listener.accept()
        except OSError:  # it is out of descriptors
            time.sleep(TICK_SECONDS / 10)
        else:
            self._requests[threads.submit(self._answer, peer)] = time.monotonic() + REQUEST_SECONDS

    def _is_stuck(self) -> bool:
        self._requests = {each: deadline for each, deadline in self._requests.items() if not each.done()}
        return any(deadline < time.monotonic() for deadline in self._requests.values())

    def _answer(self, peer: socket.socket) -> None:
        """Whatever goes wrong closes the connection, and the caller then knows what to do."""
        with closing(Connection(peer)) as connection, suppress(Exception):
            if _is_owner(peer):
                kind, *parts = connection.receive(STARTING_SECONDS)
                self._handlers[kind](connection, parts)
        self._has_worked.set()

    def _tidy(self) -> None:
        if self._has_worked.is_set():
            self._has_worked.clear()
            allocator.give_back()

    def _has_socket(self) -> bool:
        try:
            return os.stat(self._path).st_ino == self._inode
        except OSError:
            return False

    def _is_outdated(self) -> bool:
        """A new installation has a new socket. This notices an edit to a checkout."""
        if time.monotonic() - self._code_checked < CODE_CHECK_SECONDS:
            return False
        self._code_checked = time.monotonic()
        modules = [module for name, module in list(sys.modules.items()) if name.startswith("gatewright.")]
        try:
            return any(
                os.stat(module.__file__).st_ctime > self._started for module in modules if module.__file__
            )
        except OSError:
            return True


def _is_owner(peer: socket.socket) -> bool:
    """Where the system does not name the peer, the folder's mode alone keeps others out."""
    if sys.platform != "linux":
        return True
    _, user, _ = struct.unpack("3i", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def _tell_status(connection: Connection, _: list[bytes]) -> None:
    connection.send(str(os.getpid()).encode())
