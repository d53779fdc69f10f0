"""What `gatewright serve` adds to a call, with everything on, beside mcp-proxy with no checks.

Run `make .tools/mcp-proxy/.locked` first.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness.processes import GATEWRIGHT, free_port, listening
from harness.tables import machine, print_table
from latency import CALLS_A_ROUND, SERVER, TOOLS, check_receipts, prose

MCP_PROXY = TOOLS / "mcp-proxy/bin/mcp-proxy"
DIRECT, RIVAL = "no proxy (stdio)", "mcp-proxy"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Client:
    """A bare one. An SDK client would cost more than what is being measured."""

    ids = itertools.count()

    def request(self, method, params):
        """Return the result, and the seconds between writing the request and reading it."""
        data = json.dumps({"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params})
        began = time.perf_counter()
        reply = self.exchange(data.encode())
        elapsed = time.perf_counter() - began
        if b'"result"' not in reply:
            sys.exit(f"{method} failed: {reply[:500]!r}")
        return json.loads(reply.rpartition(b"\ndata: ")[2])["result"], elapsed

    def echo(self, text, **more):
        result, elapsed = self.request("tools/call", {"name": "echo", "arguments": {"text": text}, **more})
        if result["content"][0]["text"] != text:
            sys.exit(f"the call was not relayed: {str(result)[:500]}")
        return elapsed


class Direct(Client):
    def __init__(self, process):
        self.process = process

    def exchange(self, data):
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()
        return self.process.stdout.readline()


class Http(Client):
    def __init__(self, port, path, token):
        self.path, self.connection = path, http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
        }
        self.begin()

    def begin(self):
        self.request("initialize", HELLO)
        self.headers["MCP-Protocol-Version"] = HELLO["protocolVersion"]
        self.exchange(b'{"jsonrpc":"2.0","method":"notifications/initialized"}')
        self.request("tools/list", {})

    def exchange(self, data):
        self.connection.request("POST", self.path, data, self.headers)
        response = self.connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return response.read()


class Stateless(Http):
    """The echo server knows only the handshake, so this also passes the bridge between the eras."""

    def begin(self):
        self.headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "echo"}

    def echo(self, text):
        return super().echo(text, _meta=STATELESS)


def connect(stack, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GATEWRIGHT_HOME": str(folder / "gatewright")}
    echo = {"command": SERVER[0], "args": list(map(str, SERVER[1:]))}
    (folder / "servers.json").write_text(json.dumps({"mcpServers": {"echo": echo}}))
    token = subprocess.run(
        [GATEWRIGHT, "tokens", "create", "bench"], env=env, capture_output=True, text=True, check=True
    ).stdout.strip()
    ours = free_port()
    serve = [GATEWRIGHT, "serve", "--config", "servers.json", "--listen", f"127.0.0.1:{ours}"]
    stack.enter_context(listening([*serve, "--rate", "100000"], ours, env=env, cwd=folder))
    theirs = free_port()
    rival = [MCP_PROXY, "--port", str(theirs), "--log-level", "ERROR", "--", *SERVER]
    stack.enter_context(listening(rival, theirs, env=env, cwd=folder))
    direct = stack.enter_context(subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    return {
        DIRECT: Direct(direct),
        "Gatewright, session": Http(ours, "/mcp/echo", token),
        "Gatewright, stateless": Stateless(ours, "/mcp/echo", token),
        RIVAL: Http(theirs, "/mcp", token),
    }


def measure(clients, rounds):
    """Each round's median, by client and size."""
    medians = defaultdict(list)
    for size, calls in CALLS_A_ROUND.items():
        for _ in range(rounds):
            for name in random.sample(list(clients), len(clients)):
                texts = [prose(size) for _ in range(calls)]
                medians[name, size].append(median(map(clients[name].echo, texts)))
    return medians


def report(medians, names):
    def added(name, size):
        return [a - b for a, b in zip(medians[name, size], medians[DIRECT, size], strict=True)]

    def cell(name, size):
        # Ratios are taken within a round, so that a slow spell of the machine cancels out.
        ratio = median(a / b for a, b in zip(added(name, size), added(RIVAL, size), strict=True))
        return f"{median(added(name, size)) * 1000:.2f} ms ({ratio:.2f}x)"

    header = ["Added by", *(f"{size:,} B" for size in CALLS_A_ROUND)]
    rows = [[name, *(cell(name, size) for size in CALLS_A_ROUND)] for name in names if name != DIRECT]
    print_table(header, rows)
    print(machine())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="rounds for each size (default: 15)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    if not MCP_PROXY.exists():
        sys.exit("mcp-proxy is not installed. Run `make .tools/mcp-proxy/.locked`.")
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        with ExitStack() as stack:
            clients = connect(stack, Path(scratch))
            medians = measure(clients, rounds)
        check_receipts(Path(scratch), 2 * rounds * sum(CALLS_A_ROUND.values()))
    report(medians, clients)


if __name__ == "__main__":
    main()
