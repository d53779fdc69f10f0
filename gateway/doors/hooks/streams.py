"""Reads and writes a hook's pipes, within a deadline and a size."""

import os
import select
import time

from gatewright.errors import UsageError

MAX_EVENT_BYTES = 64 << 20

Reply = tuple[int, bytes, bytes]  # the exit status, stdout and stderr


def read(fd: int, seconds: float, what: str, until: bytes | None = None) -> bytes:
    data = bytearray()
    deadline = time.monotonic() + seconds
    while not (until and data.endswith(until)):
        if not select.select([fd], [], [], max(deadline - time.monotonic(), 0))[0]:
            raise UsageError(f"{what} took more than {seconds:g} seconds")
        chunk = os.read(fd, 1 << 16)
        if not chunk:
            break
        data += chunk
        if len(data) > MAX_EVENT_BYTES:
            raise UsageError(f"{what} is larger than {MAX_EVENT_BYTES >> 20} MiB")
    return bytes(data)


def write(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        select.select([], [fd], [])
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            continue
