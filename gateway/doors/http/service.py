"""Puts the routes together, and serves them until a signal comes."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Mapping
from contextlib import closing

import uvloop
from msgspec import Struct
from starlette.applications import Starlette
from starlette.types import ASGIApp

from gatewright.gateway.doors.http import api, approvers, status
from gatewright.gateway.doors.http.access import Access
from gatewright.gateway.doors.http.clients import Clients, Limits
from gatewright.gateway.doors.http.drain import Drain
from gatewright.gateway.doors.http.endpoint import Endpoint
from gatewright.gateway.doors.http.sandboxes import Sandbox
from gatewright.gateway.doors.http.scans import Scans
from gatewright.gateway.doors.http.server import WebServer
from gatewright.gateway.doors.http.upstreams import Upstreams
from gatewright.gateway.gate.checks import Checks
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates
from gatewright.gateway.links.guarded import Guard
from gatewright.gateway.links.servers import Server
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system import diagnostics
from gatewright.gateway.system.descriptors import allow_descriptors
from gatewright.gateway.system.listening import bound_to
from gatewright.gateway.system.signals import STOP_SIGNALS
from gatewright.gateway.telemetry import egress_counts
from gatewright.gateway.telemetry.choice import start_tracing
from gatewright.gateway.telemetry.metrics import Metrics

KEEP_ALIVE_SECONDS = 75
"""Longer than clients and load balancers keep an idle connection, so that they are the ones to close it."""
REPORT_SECONDS = 60
"""A check that goes unreported for longer no longer counts as open: some agents never report."""
WANTED_DESCRIPTORS = 16_384  # a session takes five or so


class Settings(Struct, frozen=True):
    servers: Mapping[str, Server]
    session: str | None
    limits: Limits
    ask_timeout: float
    drain_timeout: float
    max_bytes: int
    max_depth: int
    sandboxes: Mapping[str, Sandbox] = {}


def run(listener: socket.socket, settings: Settings, access: Access, gates: Gates) -> None:
    """Serves on `listener` until a stop signal has come and the drain is over."""
    allow_descriptors(WANTED_DESCRIPTORS)
    is_scanning = uvloop.run(_serve(listener, settings, access, gates))
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)  # what is left is brief, and sends the last receipts
    if is_scanning:
        gates.close()
        os._exit(0)  # a scan cannot be interrupted, and its runtime may abort if Python ends beneath it


async def _serve(listener: socket.socket, settings: Settings, access: Access, gates: Gates) -> bool:
    """Builds the app and serves it. Returns whether a scan is still running."""
    metrics = Metrics([*settings.servers, *map(egress_counts.label, settings.sandboxes)])
    gates.add_observer(metrics)
    tracing = start_tracing(gates, "tcp")
    sizes = {"max_bytes": settings.max_bytes, "max_depth": settings.max_depth}
    guard = Guard(gates, ask_timeout=settings.ask_timeout, tracing=tracing, **sizes)
    upstreams = Upstreams(
        settings.servers, settings.sandboxes, guard, session=settings.session, max_bytes=settings.max_bytes
    )
    clients = Clients(upstreams.opener, settings.limits)
    checks = Checks(gates)
    scans = Scans()

    def open_calls() -> int:
        return guard.open_calls() + checks.recent(REPORT_SECONDS)

    drain = Drain(settings.drain_timeout, open_calls)
    metrics.gauge("sessions", "Sessions, and links that stateless clients share.", clients.__len__)
    metrics.gauge("open_calls", "Requests that wait for a server, a person or a report.", open_calls)
    endpoint = Endpoint(settings.servers, clients, drain, **sizes)
    routes = status.routes(gates, drain, metrics)
    routes += api.routes(checks, scans, settings.servers, settings.session)
    gates.notices.page = access.page
    routes += approvers.routes(gates.store.approvals, gates.log)
    database_url = configured_url()
    if database_url:
        from gatewright.gateway.doors.http import team  # brings the driver with it

        routes += team.routes(database_url, gates.notices)
    others: ASGIApp = Starlette(routes=routes)
    if tracing:
        from gatewright.gateway.telemetry import traceparent

        others = traceparent.under_parent(others)
        endpoint.add_trace_parent = traceparent.with_parent if tracing.has_spans else None
    app = access.wrap(drain.wrap(endpoint.before(others)))
    server = _Server(status.counted(app, settings.servers, metrics), access, clients, gates, drain)
    with closing(checks), egress_counts.collecting(metrics):
        await server.serve([listener])
    return guard.is_scanning or scans.is_scanning


class _Server(WebServer):
    def __init__(self, app: ASGIApp, access: Access, clients: Clients, gates: Gates, drain: Drain) -> None:
        super().__init__(
            app, log_config=None, timeout_keep_alive=KEEP_ALIVE_SECONDS, **access.uvicorn_options
        )
        self._clients = clients
        self._gates = gates
        self._drain = drain

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # or each full collection walks every imported module, while calls wait
        self._tick()
        for listener in sockets or ():
            diagnostics.info(
                f"serving {'https' if self.config.is_ssl else 'http'}://{bound_to(listener)}/mcp"
            )

    async def on_tick(self, counter: int) -> bool:
        """Returns whether to stop listening. uvicorn asks ten times a second."""
        if not self._drain.is_over():
            return await super().on_tick(counter)
        self._clients.close()
        return True

    def on_signal(self) -> None:
        self._drain.begin()
        diagnostics.info("stopping")

    def _tick(self) -> None:
        asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)
        self._gates.tick()
        self._clients.reap()
        self.drop_stalled()
