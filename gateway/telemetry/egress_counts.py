"""Carries counts from the egress doors of sandboxes, which are processes, to the metrics of `serve`."""

import asyncio
import os
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import msgspec

from gatewright.gateway.gate import Outcome, Ruling

if TYPE_CHECKING:
    from gatewright.gateway.telemetry.metrics import Metrics

VARIABLE = "GATEWRIGHT_SERVE_TALLY_FD"  # the prefix keeps it from servers
MAX_LENGTH = 2048  # macOS takes no longer datagram


def label(server: str) -> str:
    return f"{server}/egress"


def descriptors() -> list[int]:
    """The socket that an egress door's process must inherit, if `serve` is collecting."""
    if VARIABLE in os.environ:
        return [int(os.environ[VARIABLE])]
    return []


class CountSender:
    """An `Observer` in a door's process. If `serve` is behind, counts are dropped and calls go on."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def decided(self, server: str, ruling: Ruling, seconds: float) -> None:
        self._send("decided", label(server), ruling.verdict, ruling.rules[:1], seconds)

    def concluded(self, server: str, outcome: Outcome, seconds: float) -> None:
        self._send("concluded", label(server), outcome, seconds)

    def found(self, server: str, findings: Collection[tuple[str, str]], receipt: int) -> None:
        for finding in findings:
            self._send("found", label(server), [finding], receipt)

    def _send(self, *event: object) -> None:
        data = msgspec.json.encode(event)
        if len(data) <= MAX_LENGTH:
            with suppress(OSError):
                os.write(self._descriptor, data)


@contextmanager
def collecting(metrics: "Metrics") -> Iterator[None]:
    """Collects, on the running loop, the counts of the doors that start within the block."""
    loop = asyncio.get_running_loop()
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    with ours, theirs:
        theirs.setblocking(False)
        os.environ[VARIABLE] = str(theirs.fileno())
        loop.add_reader(ours, lambda: _count(ours.recv(MAX_LENGTH), metrics))
        try:
            yield
        finally:
            del os.environ[VARIABLE]
            loop.remove_reader(ours)


def _count(event: bytes, metrics: "Metrics") -> None:
    match msgspec.json.decode(event):
        case ["decided", server, verdict, rules, seconds]:
            metrics.count_decision(server, verdict, tuple(rules), seconds)
        case ["concluded", server, outcome, seconds]:
            metrics.concluded(server, outcome, seconds)
        case ["found", server, findings, receipt]:
            metrics.found(server, findings, receipt)
