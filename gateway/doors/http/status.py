"""`/healthz`, `/readyz` and `/metrics`."""

import math
from collections.abc import Awaitable, Collection

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatewright.audit import LogError
from gatewright.gateway.doors.http.drain import Drain
from gatewright.gateway.doors.http.readiness import Readiness
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.storage import fleet
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system import settings
from gatewright.gateway.telemetry.metrics import Metrics

_UNCOUNTED_PATHS = ("/healthz", "/readyz", "/metrics")


def routes(gates: Gates, drain: Drain, metrics: Metrics) -> list[Route]:
    readiness = Readiness(gates.log)
    policy = gates.policy
    metrics.gauge("ready", "Whether /readyz passes.", lambda: not (drain.has_begun or readiness.problem))
    metrics.total("state_errors", "Times that the state could not be used.", lambda: StateError.count)
    metrics.total("policy_reload_failures", "Edits that could not be loaded.", lambda: policy.failed_reloads)
    metrics.gauge("policy_stale", "Whether the last edit could not be loaded.", lambda: policy.is_stale)
    if configured_url():
        metrics.gauge("unshipped_receipts", "Receipts that only this replica's disk holds.", _unshipped)

    async def alive(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(_: Request) -> Response:
        """A server that is down does not count: the others can still be used."""
        problem = "stopping" if drain.has_begun else await readiness.check()
        return JSONResponse({"status": problem or "ok"}, 503 if problem else 200)

    async def scrape(_: Request) -> Response:
        await readiness.check()
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", alive), Route("/readyz", ready), Route("/metrics", scrape)]


def counted(app: ASGIApp, servers: Collection[str], metrics: Metrics) -> ASGIApp:
    """Wraps `app` to count responses by path and status. It goes outermost, so that 401 and 429 count too."""
    known = {"/mcp", "/v1/check", "/v1/report", "/v1/claims", *(f"/mcp/{name}" for name in servers)}

    def counting(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = scope["path"].removesuffix("/")

        def watched(message: Message) -> Awaitable[None]:
            if message["type"] == "http.response.start":
                metrics.responded(path if path in known else "other", message["status"])
            return send(message)

        if path in _UNCOUNTED_PATHS:
            return app(scope, receive, send)
        return app(scope, receive, watched)

    return counting


def _unshipped() -> float:
    try:
        return fleet.unshipped(settings.home_path())
    except (LogError, OSError):  # the other metrics must still be shown
        return math.nan
