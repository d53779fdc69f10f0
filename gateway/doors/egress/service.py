"""Runs an egress door on a listening socket."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.door import Door
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.doors.egress.proxy import Proxy
from gatewright.gateway.gate.gates import TICK_SECONDS, Gates
from gatewright.gateway.system import settings
from gatewright.gateway.system.signals import STOP_SIGNALS
from gatewright.gateway.telemetry import egress_counts


def serve(
    orders: Orders,
    listener: socket.socket,
    ready: Callable[[Authority], None],
    parent_pipe: int | None = None,
    password: str = "",
) -> None:
    """Serves until a signal comes or `parent_pipe` is readable. Any `UsageError` comes before `ready`."""
    with Gates(orders.policy) as gates:
        for descriptor in egress_counts.descriptors():
            gates.add_observer(egress_counts.CountSender(descriptor))
        authority = Authority(settings.make_home() / "egress")
        door = Door(gates, orders)
        if listener.family != socket.AF_UNIX:
            door.reach.own_port = listener.getsockname()[1]
        asyncio.run(_run(gates, Proxy(door, authority, password), listener, ready, parent_pipe))


async def _run(
    gates: Gates,
    proxy: Proxy,
    listener: socket.socket,
    ready: Callable[[Authority], None],
    parent_pipe: int | None,
) -> None:
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()
    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, stop.set)
    if parent_pipe is not None:
        loop.add_reader(parent_pipe, stop.set)
    server = await asyncio.start_server(proxy.serve, sock=listener)
    ready(proxy.authority)
    while not stop.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), TICK_SECONDS)
        gates.tick()
    server.close()
    await proxy.close()
