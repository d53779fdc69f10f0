"""Keeps a door open on listening sockets until it is told to stop."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.door import Door
from gatewright.gateway.doors.egress.front import Front
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates
from gatewright.gateway.system import settings
from gatewright.gateway.system.signals import STOP_SIGNALS
from gatewright.gateway.telemetry import tally


def serve(
    orders: Orders, listener: socket.socket, ready: Callable[[Authority], None], lifeline: int | None = None
) -> None:
    """Until a signal comes, or `lifeline` can be read. Raises `UsageError` before it is `ready`."""
    with Gates(orders.policy) as gates:
        gates.observers += map(tally.Tally, tally.descriptors())
        authority, door = Authority(settings.make_home() / "egress"), Door(gates, orders)
        if listener.family != socket.AF_UNIX:
            door.reach.own_port = listener.getsockname()[1]
        asyncio.run(_run(gates, Front(door, authority), listener, ready, lifeline))


async def _run(
    gates: Gates,
    front: Front,
    listener: socket.socket,
    ready: Callable[[Authority], None],
    lifeline: int | None,
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, stop.set)
    if lifeline is not None:
        loop.add_reader(lifeline, stop.set)
    server = await asyncio.start_server(front.serve, sock=listener)
    ready(front.authority)
    while not stop.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), TICK_SECONDS)
        gates.tick()
    server.close()
    await front.close()
