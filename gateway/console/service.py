"""Serves the console until a signal comes, and prints the links that open it."""

import asyncio
import os
import signal
import socket
import sys
import threading
from contextlib import closing, suppress

from starlette.types import ASGIApp

from gatewright.gateway import storage
from gatewright.gateway.console.access_tokens import LINK_SECONDS, AccessTokens
from gatewright.gateway.console.app import console
from gatewright.gateway.console.receipts import Receipts
from gatewright.gateway.doors.http.server import WebServer
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.system.listening import bound_to

MAX_CONNECTIONS = 512


def run(listener: socket.socket) -> None:
    port = listener.getsockname()[1]
    address, by_name = (each.removesuffix(":80") for each in (bound_to(listener), f"localhost:{port}"))
    passes, receipts = AccessTokens(), Receipts(replicas.listed)
    threading.Thread(target=receipts.warm_up, daemon=True).start()
    with closing(storage.open_store()) as store:
        app = console(store, receipts, passes, {address, by_name})
        asyncio.run(_Server(app, passes, address).serve([listener]))


class _Server(WebServer):
    def __init__(self, app: ASGIApp, passes: AccessTokens, address: str) -> None:
        super().__init__(app, limit_concurrency=MAX_CONNECTIONS)
        self._passes, self._address = passes, address

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._print_link()
        if os.isatty(0):
            # In the background, reading then fails and does not stop us.
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)
            asyncio.get_running_loop().add_reader(0, self._on_enter)
            print("Press Enter for another link, or Ctrl-C to stop.", file=sys.stderr)

    async def on_tick(self, counter: int) -> bool:
        self.drop_stalled()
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
