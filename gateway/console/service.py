"""Serves the console until a signal comes, and prints the links that open it."""

import asyncio
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import uvicorn

from gateway import replicas, storage
from gateway.console.app import console
from gateway.console.passes import LINK_SECONDS, Passes
from gateway.console.receipts import Receipts
from gateway.doors.http.connections import Connection
from gateway.doors.signals import STOP_SIGNALS

MOST_CONNECTIONS = 512


def run(listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    suffix = "" if port == 80 else f":{port}"
    address = f"[{host}]{suffix}" if ":" in host else f"{host}{suffix}"
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each body waits 40 ms for an ACK
    passes, receipts = Passes(), Receipts(replicas.listed)
    threading.Thread(target=receipts.warm_up, daemon=True).start()
    with closing(storage.open_store()) as store:
        config = uvicorn.Config(
            console(store, receipts, passes, {address, f"localhost{suffix}"}),
            http=Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            limit_concurrency=MOST_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        asyncio.run(_Server(config, passes, address).serve([listener]))


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, passes: Passes, address: str) -> None:
        super().__init__(config)
        self._passes, self._address = passes, address

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own would raise the signal again, and a stop is no failure."""
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, setattr, self, "should_exit", True)
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._print_link()
        if os.isatty(0):
            # In the background, reading then fails and does not stop us.
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
            asyncio.get_running_loop().add_reader(0, self._on_enter)
            print("Press Enter for another link, or Ctrl-C to stop.", file=sys.stderr)

    async def on_tick(self, counter: int) -> bool:
        for connection in list(self.server_state.connections):
            if isinstance(connection, Connection):
                connection.drop_if_stalled(time.monotonic())
        return await super().on_tick(counter)

    def _on_enter(self) -> None:
        with suppress(OSError):
            if os.read(0, 1024):
                self._print_link()
                return
        asyncio.get_running_loop().remove_reader(0)

    def _print_link(self) -> None:
        """No browser is launched: that would put the link in its argv, which any process can read."""
        print(f"Open this link. It works once, within {LINK_SECONDS // 60} minutes:", file=sys.stderr)
        print(f"http://{self._address}/#{self._passes.code(LINK_SECONDS)}", flush=True)
