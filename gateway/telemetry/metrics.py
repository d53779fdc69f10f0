"""What `/metrics` shows. Labels come from the configuration and from fixed sets, never from a peer."""

from collections.abc import Callable, Collection, Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily
from prometheus_client.metrics import disable_created_metrics
from prometheus_client.registry import Collector

from gatewright.detectors import FindingKind
from gatewright.gateway.gate import Outcome, Ruling

API = "/v1"
"""The label of every call through the API, where the client names the server."""

_DECISION_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)
_CALL_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 300)
_KINDS = get_args(FindingKind)  # a classifier service could send another
_FAULTS: dict[tuple[str, ...], str] = {
    ("gatewright/error",): "undecided",
    ("gatewright/no-receipt",): "no_receipt",
}


class Metrics:
    """An `Observer` that counts decisions, results and findings for Prometheus."""

    def __init__(self, servers: Collection[str]) -> None:
        self._servers = frozenset(servers)
        self._registry = CollectorRegistry()
        disable_created_metrics()  # type: ignore[no-untyped-call]
        ProcessCollector(registry=self._registry)
        self._responses = self._counter("responses", "HTTP responses, probes aside.", "path", "status")
        self._decisions = self._counter("decisions", "Decisions, on every door.", "server", "verdict")
        self._faults = self._counter("faults", "Calls refused because the gateway failed.", "cause")
        self._results = self._counter("results", "How allowed calls ended.", "server", "outcome")
        self._findings = self._counter("findings", "What the detectors found.", "server", "kind", "done")
        self._decision_seconds = self._histogram(
            "decision", "From a call to its signed decision.", _DECISION_BUCKETS
        )
        self._call_seconds = self._histogram(
            "call", "From an allowing decision to the result.", _CALL_BUCKETS
        )
        # A series that appears with its first event hides that event from `increase`.
        for cause in _FAULTS.values():
            self._faults.labels(cause)
        for server in (*servers, API):
            for verdict in ("allow", "ask", "deny"):
                self._decisions.labels(server, verdict)

    def gauge(self, name: str, description: str, read: Callable[[], float]) -> None:
        Gauge(f"gatewright_{name}", description, registry=self._registry).set_function(read)

    def total(self, name: str, description: str, read: Callable[[], float]) -> None:
        """Exposes a counter whose value is kept elsewhere."""
        self._registry.register(_Total(f"gatewright_{name}", description, read))

    def responded(self, path: str, status: int) -> None:
        self._responses.labels(path, status).inc()

    def decided(self, server: str, ruling: Ruling, seconds: float) -> None:
        self.count_decision(server, ruling.verdict, ruling.rules, seconds)

    def count_decision(self, server: str, verdict: str, rules: tuple[str, ...], seconds: float) -> None:
        label = self._label(server)
        self._decisions.labels(label, verdict).inc()
        self._decision_seconds.labels(label).observe(seconds)
        cause = _FAULTS.get(rules)
        if cause:
            self._faults.labels(cause).inc()

    def concluded(self, server: str, outcome: Outcome, seconds: float) -> None:
        label = self._label(server)
        self._results.labels(label, outcome).inc()
        self._call_seconds.labels(label).observe(seconds)

    def found(self, server: str, findings: Collection[tuple[str, str]], receipt: int) -> None:
        for kind, done in findings:
            known_kind = kind if kind in _KINDS else "other"
            self._findings.labels(self._label(server), known_kind, done).inc()

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def _label(self, server: str) -> str:
        if server in self._servers:
            return server
        return API

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"gatewright_{name}", description, labels, registry=self._registry)

    def _histogram(self, name: str, description: str, buckets: tuple[float, ...]) -> Histogram:
        name = f"gatewright_{name}_duration_seconds"
        return Histogram(name, description, ["server"], buckets=buckets, registry=self._registry)


class _Total(Collector):
    def __init__(self, name: str, description: str, read: Callable[[], float]) -> None:
        self._name = name
        self._meaning = description
        self._read = read

    def collect(self) -> Iterator[CounterMetricFamily]:
        yield CounterMetricFamily(self._name, self._meaning, self._read())
