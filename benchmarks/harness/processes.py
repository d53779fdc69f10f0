"""Running the product, and the servers beside it, as real processes."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

GATEWRIGHT = Path(sys.executable).with_name("gatewright")


class Cost(NamedTuple):
    seconds: float  # from start to exit
    cpu: float
    mebibytes: float  # of the largest process


def cost(home: Path, *words: str) -> Cost:
    """Of one command. The benchmark ends if it fails."""
    began = time.perf_counter()
    command, environment = [sys.executable, "-m", "gatewright", *words], {"GATEWRIGHT_HOME": str(home)}
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed: {errors.read().decode()}")
    mebibytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, mebibytes)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command: Sequence[str | Path], port: int, **options: Any) -> Iterator[None]:
    """mcp-proxy logs every request, which costs it least when that goes nowhere."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, **options) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            else:
                sys.exit(f"{command[0]} did not start")
            yield
        finally:
            process.terminate()
