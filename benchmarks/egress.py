"""What the egress door adds to HTTPS requests on loopback, beside direct requests in the same run."""

import http.client
import json
import random
import ssl
import sys
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.sites import Site, start_proxy
from support.user import User


def bodies() -> dict[str, tuple[bytes, int]]:
    """Each body, and how often it is fetched."""
    rng = random.Random(0)
    files = [{"filename": f"a-{n}.whl", "sha256": rng.randbytes(32).hex()} for n in range(20_000)]
    return {
        "5 bytes": (b"hello", 300),
        "100 MiB binary": (rng.randbytes(100 << 20), 2),
        "2 MiB package index": (json.dumps(files).encode(), 2),
    }


def milliseconds(connection: http.client.HTTPConnection, path: str, body: bytes, times: int) -> float:
    began = time.perf_counter()
    for _ in range(times):
        connection.request("GET", path)
        if connection.getresponse().read() != body:
            sys.exit("the body did not arrive as it was sent")
    return (time.perf_counter() - began) * 1000 / times


def main() -> None:
    with User() as user, Site(user.root / "site") as site:
        user.env["SSL_CERT_FILE"] = str(site.authority)
        process, client = start_proxy(user, "--allow", site.host)
        door, (proxied, _) = psutil.Process(process.pid), client.connect(site.url)
        direct = http.client.HTTPSConnection(
            site.host, context=ssl.create_default_context(cafile=site.authority)
        )
        for connection in (direct, proxied):
            milliseconds(connection, "/", b"hello", 5)
        for name, (body, times) in bodies().items():
            path = site.page(body).removeprefix(site.url)
            alone, before = milliseconds(direct, path, body, times), sum(door.cpu_times()[:2])
            judged = milliseconds(proxied, path, body, times)
            cpu = (sum(door.cpu_times()[:2]) - before) * 1000 / times
            print(f"{name:20} direct {alone:7.1f} ms   door {judged:7.1f} ms   door's CPU {cpu:7.1f} ms")


if __name__ == "__main__":
    main()
