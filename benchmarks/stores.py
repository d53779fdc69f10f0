"""What the state's operations cost on PostgreSQL, against SQLite and against a bare round trip."""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from harness.tables import print_table

from gatewright.gateway.storage.state import Store
from gatewright.gateway.storage.state.limits import Claim
from gatewright.gateway.storage.state.postgres.connection import connect
from gatewright.gateway.storage.state.postgres.database import PostgresDatabase

CLAIMS = [Claim("rate", "calls", "bench", "ada", Decimal(1), Decimal(10**9), 60_000)]


def median_micros(step: Callable[[], object], times: int = 500) -> float:
    costs = []
    for _ in range(times):
        began = time.perf_counter()
        step()
        costs.append(time.perf_counter() - began)
    return statistics.median(costs) * 1e6


def operations(store: Store) -> dict[str, float]:
    for number in range(10):
        store.note("bench", ["untrusted"], f"crm/tool{number}", done=True)
    numbers = itertools.count()
    return {
        "Read a session": median_micros(lambda: (store.view("bench", "crm"), store.pins.held("crm"))),
        "Reserve from a limit": median_micros(lambda: store.limits.reserve(CLAIMS)),
        "Store a label": median_micros(lambda: store.note("other", [str(next(numbers))], "crm", done=False)),
        "Begin a session": median_micros(lambda: store.view(f"new{next(numbers)}", "crm")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="of a scratch database, which is written to")
    url = parser.parse_args().url
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder))) as store:
        embedded = operations(store)
    with closing(Store(PostgresDatabase(url))) as store, connect(url) as connection:
        shared, trip = operations(store), median_micros(lambda: connection.execute("SELECT 1").fetchone())
    print(f"`SELECT 1` takes {trip:.0f} µs.\n")
    rows = (
        [name, f"{embedded[name]:.0f} µs", f"{cost:.0f} µs", f"{cost / trip:.1f}x"]
        for name, cost in shared.items()
    )
    print_table(["Operation", "SQLite", "PostgreSQL", "To `SELECT 1`"], rows)


if __name__ == "__main__":
    main()
