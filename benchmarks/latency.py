"""Round trips, start time and memory of the gateway beside other stdio proxies. Run with `make bench`."""

import argparse
import atexit
import json
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean, median, quantiles

import psutil
from harness.clients import Stdio
from harness.processes import GATEWRIGHT
from harness.tables import machine, print_table

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / ".tools"
SERVER = [sys.executable, "-S", HERE / "echo_server.py"]
BASELINE, GATEWAY = "byte relay", "Gatewright"
PROXIES = {
    BASELINE: [sys.executable, "-S", HERE / "byte_relay.py"],
    GATEWAY: [GATEWRIGHT, "run", "--"],
    "mcpg": [TOOLS / "model-context-protocol-gateway/bin/python", HERE / "mcpg_stdio.py"],
    "mcp-proxy": [TOOLS / "mcp-proxy/bin/python", HERE / "mcp_proxy_stdio.py"],
    "FastMCP": [TOOLS / "fastmcp/bin/python", HERE / "fastmcp_stdio.py"],
}
CALLS_A_ROUND = {100: 100, 4_000: 20, 40_000: 5}  # by bytes of text
STARTS = 5
TEXTS_A_ROUND = 40
MAX_TEXT_LENGTH = 20_000
TYPICAL_TEXT_LENGTH = 2500  # the mean of recorded tool results
WORDS = ["tide", "harbour", "north", "slowly", "boats", "return", "before", "the", "evening", "wind", "and"]


class Connection(Stdio):
    """To the echo server, through one proxy."""

    def __init__(self, name, folder):
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "GATEWRIGHT_HOME": str(folder / "gatewright"),
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_LOG_LEVEL": "ERROR",
        }
        began = time.perf_counter()
        process = subprocess.Popen(
            [*PROXIES[name], *SERVER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            cwd=folder,
        )
        super().__init__(process)
        atexit.register(process.kill)
        self.begin()
        # mcpg asks the server for its tools in the background.
        while not self.request("tools/list", {})[0]["tools"] and time.perf_counter() - began < 10:
            time.sleep(0.01)
        self.echo("Hello.")
        self.start_time = time.perf_counter() - began

    def time_call(self, text):
        """The gateway may hide a secret in a real text, so the answer is not compared."""
        return self.request("tools/call", {"name": "echo", "arguments": {"text": text}})[1]

    def memory(self):
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    def close(self):
        try:
            self.process.communicate(timeout=1)
        except subprocess.TimeoutExpired:  # mcpg outlives its input
            self.process.kill()
            self.process.communicate()


def prose(size):
    """New text each time, so that no cache of results can help."""
    return " ".join(random.choices(WORDS, k=size // 3))[:size]


def real_texts(folder, count):
    """Pieces of code and documentation, of about the lengths that tools return."""
    files = sorted(
        path for pattern in ("*.py", "*.md", "*.txt", "METADATA") for path in folder.rglob(pattern)
    )
    if not files:
        sys.exit(f"{folder} has no .py, .md or .txt file")
    texts = []
    for path in random.choices(files, k=count):
        text = path.read_text(encoding="utf-8", errors="replace")
        length = min(round(random.expovariate(1 / TYPICAL_TEXT_LENGTH)), MAX_TEXT_LENGTH)
        start = random.randrange(max(len(text) - length, 1))
        texts.append(text[start : start + length])
    return texts


def shuffled_names():
    return random.sample(list(PROXIES), len(PROXIES))


def measure_starts(folder):
    times = defaultdict(list)
    for _ in range(1 + STARTS):
        for name in shuffled_names():
            with closing(Connection(name, folder)) as connection:
                times[name].append(connection.start_time)
    # The first start makes keys and fills caches.
    return {name: median(seconds[1:]) for name, seconds in times.items()}


def measure_calls(folder, rounds, source):
    """Return each round's median by proxy and size, the times of real texts, and each proxy's memory."""
    medians = defaultdict(list)
    real = defaultdict(list)
    with ExitStack() as stack:
        connections = {name: stack.enter_context(closing(Connection(name, folder))) for name in PROXIES}
        for size, calls in CALLS_A_ROUND.items():
            for _ in range(rounds):
                for name in shuffled_names():
                    texts = [prose(size) for _ in range(calls)]
                    medians[name, size].append(median(map(connections[name].echo, texts)))
        texts = real_texts(source, rounds * TEXTS_A_ROUND)
        for start in range(0, len(texts), TEXTS_A_ROUND):
            for name in shuffled_names():
                real[name] += map(connections[name].time_call, texts[start : start + TEXTS_A_ROUND])
        return medians, real, {name: connection.memory() for name, connection in connections.items()}


def check_receipts(folder, calls):
    segments = folder.glob("gatewright/receipts/*.jsonl")
    kinds = [json.loads(line)["kind"] for segment in segments for line in segment.read_bytes().splitlines()]
    if kinds.count("decision") < calls:
        sys.exit(f"{GATEWAY} logged {kinds.count('decision')} decisions for {calls} calls")


def report(medians, real, starts, memory):
    def of_real(name):
        times = real[name]
        ratio = mean(times) / mean(real[BASELINE])
        return f"{mean(times) * 1000:.2f} ms ({ratio:.0f}x)", f"{quantiles(times, n=100)[98] * 1000:.1f} ms"

    def latency(name, size):
        # Ratios are taken within a round, so that a slow spell of the machine cancels out.
        pairs = zip(medians[name, size], medians[BASELINE, size], strict=True)
        return f"{median(medians[name, size]) * 1000:.2f} ms ({median(a / b for a, b in pairs):.1f}x)"

    header = ["Proxy", *(f"{size:,} B" for size in CALLS_A_ROUND), "Real, mean", "Real, p99", "Start", "RSS"]
    rows = [
        [
            name,
            *(latency(name, size) for size in CALLS_A_ROUND),
            *of_real(name),
            f"{starts[name]:.2f} s",
            f"{memory[name]:.0f} MiB",
        ]
        for name in PROXIES
    ]
    print_table(header, rows)
    print(machine())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="rounds for each size (default: 15)")
    packages = Path(sysconfig.get_path("purelib"))
    parser.add_argument("folder", nargs="?", type=Path, default=packages, help="of real texts")
    options = parser.parse_args()
    rounds = options.rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    if missing := [name for name, command in PROXIES.items() if not Path(command[0]).exists()]:
        sys.exit(f"Not installed: {', '.join(missing)}. Run `make bench`.")
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        starts = measure_starts(folder)
        medians, real, memory = measure_calls(folder, rounds, options.folder)
        check_receipts(folder, rounds * sum(CALLS_A_ROUND.values()))
    report(medians, real, starts, memory)


if __name__ == "__main__":
    main()
