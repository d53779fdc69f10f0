"""What `gatewright agent` adds to a client's start, up to the answer to its first request, and to its exit.

The client is `curl`, the model a loopback server, and the project a copy of this repository.
"""

import argparse
import compileall
import http.server
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness.processes import GATEWRIGHT
from harness.tables import machine, print_table

ROOT = Path(__file__).resolve().parent.parent
CLIENT = """#!/bin/sh
echo started
curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -d {} "$ANTHROPIC_BASE_URL/v1/messages" &&
  echo answered
"""
MOMENTS = ("the client starts", "its model has answered", "the command has exited")


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def milliseconds(command: list[str], project: Path, env: dict[str, str]) -> list[float]:
    times = []
    began = time.perf_counter()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=env, cwd=project, text=True, **pipes) as run:
        for expected in ("started\n", "answered\n"):
            if run.stdout.readline() != expected:
                sys.exit(run.communicate()[1])
            times.append(time.perf_counter())
        run.communicate()
    return [(each - began) * 1000 for each in (*times, time.perf_counter())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    for package in ("audit", "detectors", "gateway", "policies", "sandbox", "src"):
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, http.server.HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        home = Path(scratch)
        project = home / "work"
        subprocess.run(["git", "clone", "--quiet", ROOT, project], check=True)
        client = home / "bin/claude"
        client.parent.mkdir()
        client.write_text(CLIENT)
        client.chmod(0o700)
        env = {
            "PATH": f"{client.parent}:{os.environ['PATH']}",
            "HOME": str(home),
            "ANTHROPIC_API_KEY": "key-of-the-benchmark",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
        }
        confined = [str(GATEWRIGHT), "agent", "claude"]
        first = milliseconds(confined, project, env)  # makes the keys, the state and the first snapshot
        later = [milliseconds(confined, project, env) for _ in range(rounds)]
        bare = [milliseconds([str(client)], project, env) for _ in range(rounds)]
    columns = [map(statistics.median, zip(*runs, strict=True)) for runs in (bare, later, [first])]
    print(f"{machine()}, load {os.getloadavg()[0]:.1f}\n")
    print_table(
        ["Median ms until", "Unconfined", "Confined", "The first time"],
        ([moment, *map(round, times)] for moment, *times in zip(MOMENTS, *columns, strict=True)),
    )


if __name__ == "__main__":
    main()
