"""uvicorn, set up as `serve` and the console both need it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from gatewright.gateway.doors.http.connections import Connection
from gatewright.gateway.system.listening import BACKLOG
from gatewright.gateway.system.signals import STOP_SIGNALS

GRACE_SECONDS = 2


class WebServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, *, proxy_headers: bool = False, **options: Any) -> None:
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=proxy_headers,
            backlog=BACKLOG,
            timeout_graceful_shutdown=GRACE_SECONDS,
            **options,
        )
        super().__init__(config)

    def on_signal(self) -> None:
        self.should_exit = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Handles stop signals.

        uvicorn's own handler would raise them again, before the last receipts are signed.
        """
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self.on_signal)
        yield

    def drop_stalled(self) -> None:
        now = time.monotonic()
        for connection in list(self.server_state.connections):
            if isinstance(connection, Connection):
                connection.drop_if_stalled(now)
