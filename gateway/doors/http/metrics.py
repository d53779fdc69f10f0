"""What `/metrics` shows. Labels come from the configuration and from fixed sets, never from a client."""

from collections.abc import Callable

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest
from starlette.requests import Request
from starlette.responses import Response


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._responses = Counter(
            "gatewright_responses", "Responses on the MCP endpoints.", ["path", "status"], registry=registry
        )
        self._decisions = Counter(
            "gatewright_decisions", "Decisions on MCP requests.", ["server", "verdict"], registry=registry
        )
        self._sessions = Gauge(
            "gatewright_sessions", "Sessions, and links that stateless clients share.", registry=registry
        )

    def count_sessions(self, count: Callable[[], float]) -> None:
        self._sessions.set_function(count)

    def responded(self, path: str, status: int) -> None:
        self._responses.labels(f"/mcp/{path}".removesuffix("/"), status).inc()

    def decided(self, server: str, verdict: str) -> None:
        self._decisions.labels(server, verdict).inc()

    async def show(self, _: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
