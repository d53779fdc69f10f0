"""What Rego adds to a call through the real gate: the same calls under `balanced`, with and without it.

Run it as `python benchmarks/rego.py`, with `opa` on PATH.
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from harness.gates import open_gate
from harness.processes import free_port, listening

from gatewright.gateway.gate.gate import Gate
from gatewright.policies import Call, Policy

CALLS = 2000
RULES = """package gatewright
deny contains "prod" if regex.match(`(?i)^prod`, input.arguments.target)
deny contains sprintf("net-%s", [input.tool]) if net.cidr_contains("192.0.2.0/24", input.arguments.address)
ask contains "many" if input.arguments.replicas > 10
ask contains "untested" if {
    input.tool == "release"
    not "run_tests" in input.session.did
}
"""
TYPES = {"target": "string", "address": "string", "replicas": "integer"}
SCHEMA = {"type": "object", "properties": {name: {"type": kind} for name, kind in TYPES.items()}}


@contextmanager
def opa_server(rules: Path) -> Iterator[str]:
    port = free_port()
    options = ["--server", "--skip-version-check", "--log-level=error", f"--addr=127.0.0.1:{port}"]
    with listening(["opa", "run", *options, rules], port):
        yield f"http://127.0.0.1:{port}"


def gate_under(rego: str, folder: Path) -> AbstractContextManager[Gate]:
    folder.mkdir()
    (file := folder / "policy.yaml").write_text(f"version: 1\nextends: balanced\nrego: [{rego}]\n")
    return open_gate(folder / "home", str(file), "ops")


def micros(gate: Gate, number: int) -> float:
    arguments = {"target": f"staging-{number}", "address": "198.51.100.7", "replicas": 3}
    call = Call("tools/call", "ops", "scale", arguments, {"name": "scale", "inputSchema": SCHEMA})
    began = time.perf_counter()
    ruling = gate.decide(call)
    took = time.perf_counter() - began
    assert ruling.allowed, ruling.explanation
    return took * 1e6


def compare(plain: Gate, gate: Gate, name: str) -> None:
    """Turn about, so that other load on the machine falls on both."""
    pairs = [(micros(plain, number), micros(gate, number)) for number in range(CALLS)]
    without, with_rego = map(statistics.median, zip(*pairs, strict=True))
    print(f"{name}: {with_rego:.0f} µs a call, {without:.0f} µs without; adds {with_rego - without:.0f} µs")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (rules := folder / "rules.rego").write_text(RULES)
        with gate_under("", folder / "plain") as plain:
            with gate_under("../rules.rego", folder / "embedded") as embedded:
                compare(plain, embedded, "embedded")
            with opa_server(rules) as url, gate_under(f"{{url: '{url}'}}", folder / "remote") as remote:
                compare(plain, remote, "remote")
        for state in ("cold", "cached"):
            began = time.perf_counter()
            Policy(str(folder / "embedded/policy.yaml"), folder / "fresh")
            print(f"load, {state}: {(time.perf_counter() - began) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
