"""Runs in a network namespace of its own, as a pod, and joins it to another as the outside.

Prints what each uid gets through, before and after the firewall.
"""

import ctypes
import json
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

GATEWAY, AGENT = 10001, 20001
OUTSIDE = {socket.AF_INET: "192.0.2.2", socket.AF_INET6: "2001:db8::2"}
CLONE_NEWNET, libc = 0x40000000, ctypes.CDLL(None)


def ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def address(device, host):
    ip(
        "link set lo up",
        f"address add 192.0.2.{host}/24 dev {device}",
        f"address add 2001:db8::{host}/64 dev {device} nodad",
        f"link set {device} up",
    )


@contextmanager
def outside():
    assert libc.setns(far, CLONE_NEWNET) == 0
    yield
    assert libc.setns(near, CLONE_NEWNET) == 0


def socket_of(uid, family, kind=socket.SOCK_STREAM):
    os.seteuid(uid)
    try:
        made = socket.socket(family, kind)
    finally:
        os.seteuid(0)
    made.settimeout(5)
    return made


def tcp(uid, family, host=None):
    with socket_of(uid, family) as client:
        return client.connect_ex((host or OUTSIDE[family], 443)) == 0


def dns(uid, family):
    """Always from one port, so that the agent takes over the flow that the gateway has opened."""
    question = os.urandom(8)
    with socket_of(uid, family, socket.SOCK_DGRAM) as client, suppress(PermissionError):
        client.bind(("", 5353))
        client.sendto(question, (OUTSIDE[family], 53))
    while select.select([resolver], [], [], 0.2)[0]:
        heard, sender = resolver.recvfrom(99)
        resolver.sendto(heard, sender)
        if heard == question:
            return True
    return False


def answers(uid, family):
    with socket_of(uid, family) as server:
        server.bind(("", 0))
        server.listen()
        with outside(), socket_of(0, family) as visitor:
            visitor.settimeout(0.3)
            return visitor.connect_ex((OUTSIDE[family][:-1] + "1", server.getsockname()[1])) == 0


def sends_after_closing():
    with outside():
        sink = socket.create_server(("", 0))
        sink.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    with socket_of(GATEWAY, socket.AF_INET) as client:
        client.connect((OUTSIDE[socket.AF_INET], sink.getsockname()[1]))
        client.setblocking(False)
        sent = client.send(bytes(1 << 20))
    reader = sink.accept()[0]
    reader.settimeout(5)
    return len(reader.makefile("rb").read()) == sent


def survey():
    ip("neighbour flush all")
    with outside():
        ip("neighbour flush all")
    return {
        name: sorted(
            f"{way.__name__} {family.name}"
            for way in (tcp, dns, answers)
            for family in OUTSIDE
            if way(uid, family)
        )
        + (["loopback"] if tcp(uid, socket.AF_INET, "127.0.0.1") else [])
        for name, uid in (("gateway", GATEWAY), ("agent", AGENT), ("root", 0))
    }


assert libc.unshare(CLONE_NEWNET) == 0
far = os.open("/proc/self/ns/net", os.O_RDONLY)
assert libc.unshare(CLONE_NEWNET) == 0
near = os.open("/proc/self/ns/net", os.O_RDONLY)
ip(f"link add pod type veth peer name world netns /proc/{os.getpid()}/fd/{far}")
address("pod", 1)
with outside():
    address("world", 2)
    site = socket.create_server(("", 443), family=socket.AF_INET6, dualstack_ipv6=True)
    resolver = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    resolver.bind(("", 53))
door = socket.create_server(("127.0.0.1", 443))
deadline = time.monotonic() + 20
while not tcp(0, socket.AF_INET6) and time.monotonic() < deadline:  # the link takes a moment to come up
    time.sleep(0.05)

before = survey()
for _ in range(2):  # an init container may be run again
    subprocess.run([sys.argv[1], str(GATEWAY)], check=True)
print(json.dumps({"before": before, "after": survey(), "sends after closing": sends_after_closing()}))
