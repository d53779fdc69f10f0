"""Calls a second through one `serve` replica and through two, on each store, and a long load on each.

It starts a PostgreSQL of its own, as the tests do, but with `fsync` on.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import psutil
import psycopg
from harness.clients import Http
from harness.processes import GATEWRIGHT, free_port, listening
from harness.tables import machine, print_table
from latency import SERVER, prose

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.postgres import Postgres

CLIENTS, CALLS_A_ROUND, TEXT_BYTES, MIB = 8, 1000, 100, 1 << 20
COUNTED = "version: 1\nextends: balanced\nlimits: [{id: calls, max: 1000000000, per: 1d}]"


class Fleet:
    """On SQLite its replicas share one home. Each client is a principal, and keeps to one replica."""

    def __init__(self, stack, size, postgres, *, counted=False):
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.url, self.size, self.calls = postgres and postgres.new_database(), size, 0
        self.name = f"{'PostgreSQL' if postgres else 'SQLite'}{', with a limit' if counted else ''}"
        self.homes = [self.folder / f"home-{number if postgres else 0}" for number in range(size)]
        self.database = postgres and psutil.Process(postgres.pid)
        echo = {"command": SERVER[0], "args": list(map(str, SERVER[1:]))}
        (self.folder / "servers.json").write_text(json.dumps({"mcpServers": {"echo": echo}}))
        (self.folder / "counted.yaml").write_text(COUNTED)
        policy = "counted.yaml" if counted else "balanced"
        before, ports = set(psutil.Process().children()), []
        for home in self.homes:
            ports.append(port := free_port())
            serve = [GATEWRIGHT, "serve", "--config", "servers.json", "--policy", policy]
            serve += ["--listen", f"127.0.0.1:{port}"]
            stack.enter_context(listening(serve, port, env=self.environment(home), cwd=self.folder))
        self.replicas = set(psutil.Process().children()) - before
        self.seats = [(ports[n % size], self.run("tokens", "create", f"agent{n}")) for n in range(CLIENTS)]
        self.clients = [Http(port, "/mcp/echo", token) for port, token in self.seats]

    def environment(self, home):
        shared = {"GATEWRIGHT_DATABASE_URL": self.url} if self.url else {}
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), "GATEWRIGHT_HOME": str(home), **shared}

    def run(self, *words):
        env = self.environment(self.homes[0])
        return subprocess.check_output(
            [GATEWRIGHT, *words], env=env, text=True, stderr=subprocess.PIPE
        ).strip()

    def load(self, calls):
        """Seconds taken. A call that is not echoed ends the benchmark."""

        def work(client, texts):
            client.connection.close()  # the gateway may have, while the other fleets had their turns
            for text in texts:
                client.echo(text)

        texts = [[prose(TEXT_BYTES) for _ in range(calls // CLIENTS)] for _ in self.clients]
        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(work, self.clients, texts))
        self.calls += sum(map(len, texts))
        return time.perf_counter() - began

    def round(self):
        """Calls a second, and the milliseconds of CPU for a call in the gateways and in the database."""
        gateways, database = cpu(self.replicas), self.database_cpu()
        seconds = self.load(CALLS_A_ROUND)
        time.sleep(0.7 if self.url else 0.1)  # for the last receipts to be signed and shipped
        spent = cpu(self.replicas) - gateways, self.database_cpu() - database
        return CALLS_A_ROUND / seconds, *(part * 1000 / CALLS_A_ROUND for part in spent)

    def database_cpu(self):
        return cpu(self.database.children()) if self.database else 0

    def memory(self):
        return max(replica.memory_info().rss for replica in self.replicas) / MIB

    def bytes_a_call(self):
        """Of log, on disk and in the database."""
        on_disk, stored = sum(p.stat().st_size for p in self.folder.glob("home-*/receipts/*.jsonl")), 0
        if self.url:
            with psycopg.connect(self.url) as connection:
                [(stored,)] = connection.execute("SELECT pg_total_relation_size('gatewright.log_receipts')")
        return on_disk / self.calls, stored / self.calls

    def check_receipts(self):
        """Two for each call, and all of them verified."""
        summary = json.loads(self.run("audit", "verify", "--json").splitlines()[-1])
        if summary["receipts"] < 2 * self.calls:
            sys.exit(f"{self.calls:,} calls left only {summary['receipts']:,} receipts")


def cpu(processes):
    seconds = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:2])
    return seconds


def compare(postgres, rounds):
    with ExitStack() as stack:
        fleets = [Fleet(stack, size, store) for store in (None, postgres) for size in (1, 2)]
        fleets.append(Fleet(stack, 1, postgres, counted=True))
        for fleet in fleets:
            fleet.load(CALLS_A_ROUND // 4)
        figures, rows = defaultdict(list), []
        for _ in range(rounds):
            for fleet in random.sample(fleets, len(fleets)):
                figures[fleet].append(fleet.round())
        for fleet in fleets:
            rate, gateway, database = map(median, zip(*figures[fleet], strict=True))
            # Taken within a round, so that a slow spell of the machine cancels out.
            ratio = median(a[0] / b[0] for a, b in zip(figures[fleet], figures[fleets[0]], strict=True))
            on_disk, stored = fleet.bytes_a_call()
            row = [fleet.name, str(fleet.size), f"{rate:,.0f} ({ratio:.2f}x)", f"{gateway:.2f} ms"]
            shared = [f"{database:.2f} ms", f"{stored:,.0f} B"] if fleet.url else ["", ""]
            rows.append([*row, f"{on_disk:,.0f} B", *shared])
    header = ["Store", "Replicas", "Calls a second", "Gateway CPU", "Log on disk", "Database CPU"]
    print_table([*header, "Log in the database"], rows)


def endure(postgres, calls):
    rows = []
    for store in (postgres, None):
        with ExitStack() as stack:
            fleet, memory = Fleet(stack, 2, store), []
            for _ in range(5):
                fleet.load(calls // 5)
                memory.append(f"{fleet.memory():.1f} MiB")
            time.sleep(1)
            fleet.check_receipts()
            rows.append([fleet.name, *memory])
    print_table(["The larger of two replicas, after", *(f"{calls // 5 * n:,}" for n in range(1, 6))], rows)
    print("Every call was echoed, and both logs verify.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="of the comparison, or 0 (default: 7)")
    parser.add_argument("--calls", type=int, default=50_000, help="of the long load, or 0 (default: 50000)")
    options = parser.parse_args()
    if options.rounds < 0 or options.calls < 0 or options.calls % (5 * CLIENTS):
        parser.error(f"neither may be negative, and --calls must be a multiple of {5 * CLIENTS}")
    random.seed(0)
    load = os.getloadavg()[0]
    with Postgres("fsync=on", "shared_buffers=128MB") as postgres:
        if options.rounds:
            compare(postgres, options.rounds)
        if options.calls:
            endure(postgres, options.calls)
    print(f"{machine()}, load {load:.1f} at the start")


if __name__ == "__main__":
    main()
