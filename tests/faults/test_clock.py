"""The time of day jumps, for the gateway's processes only."""

import pytest

from support import rpc
from support.faulty import Run

HOUR, DAY, YEAR = 3600, 24 * 3600, 365 * 24 * 3600
POLICY = """default: allow
tools: {read_page: {returns: [untrusted]}}
rules:
  - {id: careful, ask: {tool: deploy}}
  - {id: tainted, deny: {tool: publish, session: untrusted}}
limits:
  - {id: hourly, match: {tool: ring}, max: 1, per: 1h}
  - {id: once, match: {tool: pay}, max: 1, per: session}
"""
SHIFTED = """
import os, time
file, real = os.open({path!r}, os.O_RDONLY), time.time_ns
time.time_ns = lambda: real() + int(os.pread(file, 20, 0)) * 10**9
time.time = lambda: time.time_ns() / 1e9
"""


@pytest.fixture
def set_clock(user, site_code):
    """To this many seconds from the truth."""
    path = user.write("offset", f"{0:20}")
    site_code(SHIFTED.format(path=str(path)))
    with path.open("r+b", buffering=0) as file:
        yield lambda seconds: (file.seek(0), file.write(b"%20d" % seconds))


def approve(user, gateway):
    id = rpc.decision(gateway.call("deploy"))["approval"]
    assert user.cli("approvals", "allow", id).returncode == 0


def test_a_jump_either_way_loses_no_label_and_frees_no_sessions_limit(user, start, door, set_clock):
    gateway = start(door, POLICY)
    assert [gateway.rules(tool) for tool in ("read_page", "ring", "pay")] == [None] * 3

    for jump in (-HOUR, -YEAR, YEAR, 0):
        set_clock(jump)
        assert gateway.rules("get_note") is None
        assert (gateway.rules("publish"), gateway.rules("pay")) == (["tainted"], ["once"]), jump
        assert gateway.rules("ring") == (None if jump > 0 else ["hourly"]), jump

    years = {receipt["time"][:4] for receipt in user.receipts()}
    assert len(years) > 1
    assert user.cli("audit", "verify", "--replay").returncode == 0


def test_no_jump_lengthens_an_approval(user, start, set_clock):
    gateway = start(Run, POLICY)
    for given_at, used_at in [(0, -DAY), (YEAR, 0), (0, DAY)]:
        set_clock(given_at)
        approve(user, gateway)
        set_clock(used_at)
        assert gateway.rules("deploy") == ["careful"], (given_at, used_at)
    approve(user, gateway)
    assert gateway.rules("deploy") is None
