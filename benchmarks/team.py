"""Receipts a second that one `serve` takes in from laptops, and what 1,000 laptops would ask of it.

It starts a PostgreSQL of its own with `fsync` on, and speaks HTTPS on loopback. The laptops are threads that
run the real upload on copies of real receipts.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import psutil
from harness.tables import machine, print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from gatewright.audit import Log, log_id, log_size
from gatewright.gateway.team import client
from gatewright.gateway.team.messages import Orders, Report
from gatewright.gateway.team.reporter import ROUND_SECONDS
from gatewright.gateway.team.upload import upload
from support.hooks import Hook
from support.postgres import Postgres
from support.team import Team

LAPTOPS = 4
TEAM = 1000
RECEIPTS_A_DAY = 2000  # assumed: 1,000 calls, each with a decision and a result
ENVELOPE = ("v", "seq", "prev", "time", "kind", "key", "sig")


def samples(laptop):
    """A real call's receipts."""
    hook = Hook(laptop)
    arguments = {"command": "git diff --stat main -- src/billing/invoices.py"}
    hook.before("Bash", arguments, tool_use_id="1")
    hook.after("Bash", arguments, "1 file changed", tool_use_id="1")
    return [receipt for receipt in laptop.receipts() if receipt["kind"] in ("decision", "result")]


def write(laptop, receipts, count):
    with closing(Log(laptop.state)) as log:
        for number in range(count):
            receipt = receipts[number % len(receipts)]
            log.append(receipt["kind"], {name: receipt[name] for name in receipt if name not in ENVELOPE})


def one_round(laptop):
    log = log_id(laptop.state)
    report = Report("0", 0, False, log, log_size(laptop.state), [])
    while upload(
        laptop.state, laptop.enrolled, log, client.call(laptop.enrolled, "report", report, Orders).end
    ):
        pass


def cpu(process):
    """Seconds, with those of its children."""
    total = sum(process.cpu_times()[:4])
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


def measure(laptops, receipts, processes, count, repeats):
    """Medians for one round of every laptop at once: seconds, and each process's seconds of CPU."""
    results = []
    with ThreadPoolExecutor(len(laptops)) as pool:
        for _ in range(3):
            seconds = 0.0
            before = [cpu(process) for process in processes]
            for _ in range(repeats):
                for laptop in laptops:
                    write(laptop, receipts, count)
                began = time.perf_counter()
                list(pool.map(one_round, laptops))
                seconds += time.perf_counter() - began
            spent = [cpu(process) - earlier for process, earlier in zip(processes, before, strict=True)]
            results.append([each / repeats for each in (seconds, *spent)])
    return [median(column) for column in zip(*results, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backlog", type=int, default=5000, help="receipts that each laptop catches up on")
    backlog = parser.parse_args().backlog
    with Postgres("fsync=on") as postgres, Team(postgres.new_database()) as team:
        laptops = team.enrol(*(f"person{number}" for number in range(LAPTOPS)))
        receipts = samples(laptops[0])
        processes = [psutil.Process(team.server.pid), psutil.Process(postgres.pid)]
        for laptop in laptops:
            one_round(laptop)
        cases = {"idle": (0, 25), "at work": (10, 25), "catching up": (backlog, 1)}
        found = {name: measure(laptops, receipts, processes, *case) for name, case in cases.items()}
        [(stored, size)] = team.sql(
            "SELECT count(*), pg_total_relation_size('gatewright.log_receipts') FROM gatewright.log_receipts"
        )
        assert stored >= sum(log_size(laptop.state) for laptop in laptops)
        memory = processes[0].memory_info().rss

    print(f"{machine()}, load average {os.getloadavg()[0]:.1f}\n")
    rows = []
    for name, (seconds, server, database) in found.items():
        count = cases[name][0]
        rates = f"{LAPTOPS / seconds:,.0f}", f"{LAPTOPS * count / seconds:,.0f}"
        rows.append(
            (name, f"{count:,}", *rates, *(f"{each * 1000 / LAPTOPS:.1f} ms" for each in (server, database)))
        )
    header = (
        "Laptops",
        "Receipts a round",
        "Rounds a second",
        "Receipts a second",
        "Server CPU",
        "Database CPU",
    )
    print_table(header, rows)
    rounds = TEAM / (ROUND_SECONDS * 0.875)  # a pause is between three quarters of that and all of it
    _, server, database = (each / LAPTOPS * rounds for each in found["at work"])
    print(
        f"{TEAM:,} laptops at work make {rounds:.0f} rounds a second: {server:.2f} cores of the server, ",
        end="",
    )
    print(f"and {database:.2f} of the database. The server held {memory / 2**20:.0f} MiB.")
    daily = size / stored * RECEIPTS_A_DAY * TEAM
    print(
        f"A receipt takes {size / stored:,.0f} B, so {RECEIPTS_A_DAY:,} a day each is {daily / 1e9:.1f} GB."
    )


if __name__ == "__main__":
    main()
