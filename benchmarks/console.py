"""Every page of a real console on a long log, beside one plain reading of that log."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import evidence
import httpx2
import psutil

from gatewright.audit import Index, Query


def pages(home: Path) -> list[str]:
    with closing(Index(home)) as index:
        [last] = index.find(limit=1, newest_first=True)
        [middle] = index.find(Query(verdict="ask"), after=last.seq // 2, limit=1)
        largest = max(index.sessions(limit=last.seq), key=lambda session: session.allowed)
    print(f"{last.seq:,} receipts; the largest session has {sum(largest[3:]):,} calls")
    return [
        *("/stamp", "/", "/?span=30d", "/feed", "/feed?verdict=deny&server=files", "/feed?text=file777.py"),
        *("/feed?text=absent", "/feed?tool=fetch&verdict=deny", f"/feed?before={middle.seq}"),
        *(f"/receipts/{middle.seq}", "/sessions", f"/session?name={largest.name}"),
        *(f"/session?name={largest.name}&before={middle.seq}", "/approvals", "/tools", "/halts"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a scratch folder; a log that is there is used again")
    parser.add_argument("--receipts", type=int, default=1_000_000)
    parser.add_argument("--one-session", action="store_true", help="put a new log's calls in one session")
    options = parser.parse_args()
    home: Path = options.home.absolute()
    if not (home / "receipts").exists():
        if options.one_session:
            evidence.CALLS_A_SESSION = options.receipts
        evidence.fill(home, options.receipts)
    paths, began = pages(home), time.perf_counter()
    for segment in home.glob("receipts/*.jsonl"):
        with segment.open("rb") as file:
            sum(1 for _ in file)
    reading = time.perf_counter() - began
    print(f"reading their lines takes {reading:.2f} s\n{'':42}   first  median     CPU  x reading")

    command = [sys.executable, "-m", "gatewright", "console", "--listen", "127.0.0.1:0"]
    environment = os.environ | {"GATEWRIGHT_HOME": str(home)}
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as console:
        try:
            origin, code = console.stdout.readline().decode().strip().split("/#")
            client = httpx2.Client(base_url=origin, headers={"origin": origin}, trust_env=False)
            token = client.post("/sign-in", headers={"authorization": f"Bearer {code}"}).text
            client.headers["authorization"] = f"Bearer {token}"
            usage = psutil.Process(console.pid).cpu_times
            for path in paths:
                before, times = sum(usage()[:4]), [timed(client, path) for _ in range(5)]
                median, cpu = sorted(times)[2], (sum(usage()[:4]) - before) / 5
                print(f"{path:42}{times[0]:8.3f}{median:8.3f}{cpu:8.3f}{median / reading:11.3f}")
        finally:
            console.terminate()


def timed(client: httpx2.Client, path: str) -> float:
    began = time.perf_counter()
    while client.get(path).raise_for_status().status_code == 202:  # the index is catching up
        pass
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
