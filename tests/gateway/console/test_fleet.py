"""The console over several replicas."""

import html
import re
from contextlib import closing

import pytest

from gatewright.audit import Log
from gatewright.gateway import storage
from gatewright.gateway.console import replica_status
from gatewright.gateway.storage.fleet import Chain, replicas
from support import console, rpc
from support.console import HOSTILE
from support.wire import wait_until

POLICY = """default: allow
tools: {vault: {returns: [private]}}
rules: [{id: keep, deny: {tool: post, session: private}}, {id: pay, ask: {tool: pay}}]"""


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


@pytest.fixture
def desk(replica, monkeypatch):
    operator = replica("desk")
    for name, value in operator.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(replica_status, "PAUSE_SECONDS", 0)
    with closing(storage.open_store()) as store:
        yield console.Visitor(operator.state, store, replicas.listed)


def test_a_session_is_shown_and_steered_across_replicas(replica, desk, postgres):
    east, west = replica("east"), replica("<b>west</b>")
    one, two = (user.wrap("--session", "one", "--name", "files", policy=POLICY) for user in (east, west))
    one.call("vault")
    assert two.verdict("post") == "deny"
    approval = rpc.decision(two.call("pay"))["approval"]
    assert desk.post(f"/answer?id={approval}&answer=once").status_code == 200
    assert two.verdict("pay") == "allow"
    wait_until(
        lambda: re.search(
            "brought private.*2 allowed|2 allowed.*brought private", words(desk.get("/session?name=one"))
        )
    )

    page = desk.get("/session?name=one")
    assert re.search("brought private east .* stopped by private <b>west</b> .* allowed", words(page))
    assert "<b>" not in page
    assert "Allowed 2 Asked 1 Denied 1" in words(desk.get("/"))
    used = desk.get(re.search('href="(/receipts/[^"]*)"', desk.get("/feed"))[1])
    assert re.search("verified .* replayed .* approved it in receipt 1 of log .* desk", words(used))
    assert "own seqs" in desk.get("/receipts/2", 404)

    assert desk.post("/halt").status_code == 200
    assert {one.verdict("read"), two.verdict("read")} == {"deny"}
    one.gateway.kill()
    wait_until(lambda: "east stopped with no closing record" in words(desk.get("/replicas")))
    assert "<b>west</b> running" in words(desk.get("/replicas"))
    with postgres.stopped():
        wait_until(lambda: "latest receipts may be missing" in desk.get("/feed"))
        assert "files/vault" in desk.get("/feed")


@pytest.mark.parametrize("is_clock_stopped", [False, True])
def test_paging_shows_each_call_once(visitor, tmp_path, monkeypatch, is_clock_stopped):
    if is_clock_stopped:
        monkeypatch.setattr("gatewright.audit.record._now", lambda: "2026-01-01T00:00:00.000000Z")
    chains = [Chain(letter * 16, HOSTILE, tmp_path / letter, is_local=False) for letter in "abc"]
    for number in range(230):
        (home := chains[number * number % 7 % 3].home).mkdir(exist_ok=True)
        with closing(Log(home)) as log:
            log.append("decision", {"session": "one", "tool": f"call{number}"})
    fleet = console.Visitor(None, visitor.store, lambda: chains)
    for path, link in [("/feed", "Older"), ("/session?name=one", "Earlier calls")]:
        seen = []
        while path:
            page = fleet.get(path)
            assert "<img src=x" not in page
            seen += map(int, re.findall(r">call(\d+)<", page))
            path = (older := re.search(f'href="([^"]*)">{link}<', page)) and html.unescape(older[1])
        assert sorted(seen) == list(range(230))
