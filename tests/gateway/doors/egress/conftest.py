import asyncio
import socket
import threading
from contextlib import ExitStack
from ipaddress import ip_address

import pytest

from gatewright.gateway.doors.egress import upstream
from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.gate.gates import Gates
from gatewright.policies import Session
from support.sites import Client, Site
from support.wire import PATIENCE


@pytest.fixture
def site():
    with Site() as started:
        yield started


@pytest.fixture
def secure_site(user):
    with Site(user.root / "site") as started:
        user.env["SSL_CERT_FILE"] = str(started.authority)
        yield started


@pytest.fixture
def open_door(user, monkeypatch):
    """Opens a door in this process. Its resolver is a table, and it can connect to nothing but 127.0.0.1."""
    pytest.importorskip("mitmproxy")
    from gatewright.gateway.doors.egress.door import Door
    from gatewright.gateway.doors.egress.proxy import Proxy

    send, strays = upstream.Upstream.send, []

    async def fenced(self, request, target, addresses):
        if addresses and ip_address("127.0.0.1") != addresses[0]:
            strays.append(addresses)
            raise OSError
        return await send(self, request, target, addresses[:1])

    monkeypatch.setattr(upstream.Upstream, "send", fenced)
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    def start(*network, policy=None, secrets=(), names=None, rules_list_hosts=False, **more):
        for name, value in user.env.items():
            monkeypatch.setenv(name, value)
        file = policy and str(user.policy(policy))
        orders = Orders(file, "s", "tool", Session("ada"), network, secrets, rules_list_hosts, **more)
        ready, made, lookups = threading.Event(), {}, []

        async def resolve(host):
            lookups.append(host)
            if names[host] is None:
                raise socket.gaierror
            return [ip_address(text) for text in names[host]]

        async def run():
            with Gates(file) as gates:
                proxy = Proxy(Door(gates, orders, resolve), Authority(user.state / "egress"))
                server, stop = await asyncio.start_server(proxy.serve, "127.0.0.1", 0), asyncio.Event()
                loop = asyncio.get_running_loop()
                made.update(
                    port=server.sockets[0].getsockname()[1], stop=lambda: loop.call_soon_threadsafe(stop.set)
                )
                ready.set()
                await stop.wait()
                server.close()
                await proxy.close()

        thread = threading.Thread(target=asyncio.run, args=(run(),), daemon=True)
        thread.start()
        assert ready.wait(PATIENCE)
        cleanup.callback(thread.join, PATIENCE)
        cleanup.callback(made["stop"])
        client = Client(made["port"], user.state / "egress/ca.pem")
        client.lookups = lookups
        return client

    with ExitStack() as cleanup:
        yield start
    assert not strays
