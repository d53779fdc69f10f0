"""Puts the routes together, and serves them until a signal comes."""

import asyncio
import gc
import os
import resource
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import uvicorn
import uvloop
from msgspec import Struct
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from gateway import diagnostics
from gateway.direct.checks import Checks
from gateway.doors.http import api
from gateway.doors.http.access import Access
from gateway.doors.http.clients import Clients, Limits
from gateway.doors.http.connections import BACKLOG, Connection
from gateway.doors.http.endpoint import Endpoint
from gateway.doors.http.metrics import Metrics
from gateway.doors.http.sandboxes import Sandbox
from gateway.doors.http.upstreams import Upstreams
from gateway.doors.signals import STOP_SIGNALS
from gateway.gates import Gates
from gateway.links.guarded import TICK_SECONDS, Guard
from gateway.servers import Server
from gateway.state import StateError

KEEP_ALIVE_SECONDS = 75
"""Longer than clients and load balancers keep an idle connection, so that they are the ones to close it."""
GRACE_SECONDS = 2
DESCRIPTORS = 16_384


class Settings(Struct, frozen=True):
    servers: Mapping[str, Server]
    session: str | None
    limits: Limits
    ask_timeout: float
    max_bytes: int
    max_depth: int
    sandboxes: Mapping[str, Sandbox] = {}


def run(listener: socket.socket, settings: Settings, access: Access, gates: Gates) -> None:
    _allow_descriptors()
    if uvloop.run(_serve(listener, settings, access, gates)):
        gates.settle()
        os._exit(0)  # a scan cannot be interrupted, and its runtime may abort if Python ends beneath it


async def _serve(listener: socket.socket, settings: Settings, access: Access, gates: Gates) -> bool:
    """Returns whether a scan is still running."""
    metrics, sizes = Metrics(), {"max_bytes": settings.max_bytes, "max_depth": settings.max_depth}
    guard = Guard(gates, ask_timeout=settings.ask_timeout, on_decision=metrics.decided, **sizes)
    upstreams = Upstreams(
        settings.servers, settings.sandboxes, guard, session=settings.session, max_bytes=settings.max_bytes
    )
    clients = Clients(upstreams.opener, settings.limits)
    metrics.count_sessions(clients.__len__)
    endpoint = Endpoint(settings.servers, clients, metrics, **sizes)
    checks = Checks(gates)
    routes = [
        *_probes(clients, gates),
        Route("/metrics", metrics.show),
        *api.routes(checks, settings.servers, settings.session),
    ]
    config = uvicorn.Config(
        access.wrap(endpoint.before(Starlette(routes=routes))),
        http=Connection,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_level="error",
        access_log=False,
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
        **{"proxy_headers": False, **access.uvicorn_options},
    )
    with closing(checks):
        await _Server(config, clients, gates).serve([listener])
    return guard.is_scanning


def _probes(clients: Clients, gates: Gates) -> list[Route]:
    async def alive(_: Request) -> JSONResponse:
        return JSONResponse({"status": "ok"})

    async def ready(_: Request) -> JSONResponse:
        """A server that is down does not count: the others can still be used."""
        try:
            gates.store.verdicts(gates.scanner.digest, [""])
        except StateError:
            return JSONResponse({"status": "the state cannot be read"}, 503)
        return JSONResponse({"status": "stopping"}, 503) if clients.is_closed else await alive(_)

    return [Route("/healthz", alive), Route("/readyz", ready)]


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, clients: Clients, gates: Gates) -> None:
        super().__init__(config)
        self._clients, self._gates = clients, gates

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own would raise the signal again, before the last receipts are signed."""
        for number in STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self._stop)
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # or each full collection walks every imported module, while calls wait
        self._tick()
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            diagnostics.info(f"serving {'https' if self.config.is_ssl else 'http'}://{place}/mcp")

    def _stop(self) -> None:
        self.should_exit = True
        self._clients.close()

    def _tick(self) -> None:
        asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)
        self._gates.tick()
        self._clients.reap()
        now = time.monotonic()
        for connection in list(self.server_state.connections):
            if isinstance(connection, Connection):
                connection.drop_if_stalled(now)


def _allow_descriptors() -> None:
    """A session takes five or so, and the usual limit is 1,024, or 256 on macOS."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(DESCRIPTORS, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
