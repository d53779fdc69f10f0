"""What `gatewright serve` adds to a call, with everything on, beside mcp-proxy with no checks.

Run `make .tools/mcp-proxy/.locked` first.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness.clients import Http, Stateless, Stdio
from harness.processes import GATEWRIGHT, free_port, listening
from harness.tables import machine, print_table
from latency import CALLS_A_ROUND, SERVER, TOOLS, check_receipts, prose

MCP_PROXY = TOOLS / "mcp-proxy/bin/mcp-proxy"
DIRECT, RIVAL = "no proxy (stdio)", "mcp-proxy"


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
        DIRECT: Stdio(direct),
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
                if name != DIRECT:
                    clients[name].connection.close()  # its server may have, while the others had their turns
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
