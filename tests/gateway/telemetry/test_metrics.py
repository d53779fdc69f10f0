"""`/metrics` and `/readyz`."""

import asyncio
import socket
import sys
import threading
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from gatewright.gateway import storage
from gatewright.gateway.doors.http import readiness
from support import rpc
from support.programs import require
from support.serving import PUPPET, Serving, bearer
from support.wire import wait_until

SECRET = "ghp_" + "q8Zr2LmX0vTn5KdW7yHs3BcJ9uFa6PeG1oRi"


def scrape(serving, **headers):
    reply = serving.client("/metrics").send("GET", host="10.1.2.3:8484", **headers)
    assert reply.status == 200, reply.body
    return {
        (
            sample.name.removeprefix("gatewright_"),
            *(v for _, v in sorted(sample.labels.items())),
        ): sample.value
        for family in text_string_to_metric_families(reply.body.decode())
        for sample in family.samples
    }


def test_every_door_is_counted_and_no_peer_can_add_a_series(user):
    policy = user.policy("extends: balanced\nrules: [{id: never, deny: {tool: 'wipe*'}}]")
    serving = Serving(user, None, "--policy", policy, policy=None)
    client, merged = serving.connect(), serving.connect("/mcp")

    def work(n):
        client.call(f"tool{n}", text=SECRET)
        client.call("fail", code=-n)
        client.post(rpc.request(1, f"method{n}")).last()
        merged.call(f"puppet__wipe{n}")
        serving.client(f"/mcp/path{n}").post(rpc.call(1, "echo"))
        serving.client("/v1/check").post({"tool": f"server{n}/wipe", "arguments": {}})

    work(1)
    before = scrape(serving)
    for n in range(2, 6):
        work(n)
    assert (after := scrape(serving)).keys() == before.keys()
    assert after["decisions_total", "puppet", "deny"] >= 5
    assert after["decisions_total", "/v1", "deny"] == after["decision_duration_seconds_count", "/v1"] == 5
    assert after["results_total", "error", "puppet"] == 5
    assert after["call_duration_seconds_sum", "puppet"] > 0
    assert after["open_calls",] == 0

    allowed = serving.client("/v1/check").post({"tool": "files/get_note", "arguments": {}}).last()
    assert scrape(serving)["open_calls",] == 1
    serving.client("/v1/report").post({"id": allowed["id"], "result": SECRET})
    assert [key for key in scrape(serving) if key[0] == "findings_total" and key[2:] == ("secret", "/v1")]

    policy.write_text("rules: [")
    wait_until(lambda: scrape(serving)["policy_stale",])
    assert scrape(serving)["policy_reload_failures_total",] == 1


def test_readiness_follows_the_log_and_the_state_and_metrics_outlast_both(user):
    token = bearer(user, "prometheus")
    serving = Serving(user, auth=True)

    def probe(path="/readyz"):
        return serving.client(path).send("GET", host="10.1.2.3:8484").status

    assert (probe(), scrape(serving, **token)["ready",]) == (200, 1)
    (receipts := user.state / "receipts").rename(user.root / "away")
    assert (probe(), probe("/healthz")) == (503, 200)
    (user.root / "away").rename(receipts)
    assert probe() == 200

    (user.state / "state.db").rename(user.root / "state.db")
    (user.state / "state.db").mkdir()
    assert probe() == 503
    wait_until(lambda: serving.client("/v1/check").post({}, **token).status == 503)
    assert (figures := scrape(serving, **token))["ready",] == 0
    assert figures["state_errors_total",] > 0
    stranger = {"authorization": token["authorization"][:-4] + "AAAA"}
    assert serving.client("/metrics").send("GET", **stranger).status in (401, 503)
    assert serving.client("/metrics").send("GET", host="rebound.example", **token).status == 403


def test_a_database_outage_shows_and_ends_by_itself(user, postgres, database_url):
    user.env["GATEWRIGHT_DATABASE_URL"] = database_url
    token = bearer(user, "prometheus")
    serving = Serving(user, auth=True)
    client = serving.connect(**token)
    assert client.text("variable", name="GATEWRIGHT_DATABASE_URL") == "False"
    wait_until(lambda: scrape(serving, **token)["unshipped_receipts",] == 0)
    server = psutil.Process(int(client.text("pid")))
    held = client.post(rpc.request(1, "tools/call", name="hold", arguments={}, _meta={"progressToken": 1}))
    with postgres.stopped():
        assert [serving.client(path).send("GET").status for path in ("/readyz", "/healthz")] == [503, 200]
        server.kill()  # which gives the held call a receipt
        wait_until(lambda: scrape(serving, **token)["unshipped_receipts",] > 0)
        assert scrape(serving, **token)["ready",] == 0
    held.close()
    wait_until(lambda: serving.client("/readyz").send("GET").status == 200)
    wait_until(lambda: scrape(serving, **token)["unshipped_receipts",] == 0)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="mitmproxy needs Python 3.12")
def test_a_sandboxs_requests_are_counted_and_it_sees_no_settings(user):
    require("bwrap")
    user.write("work/server.py", Path(PUPPET["args"][-1]).read_text())
    user.env["GATEWRIGHT_SETTINGS"] = str(user.write("work/s.yaml", "replica: private"))
    with socket.create_server(("127.0.0.1", 0)) as site:
        host = f"127.0.0.1:{site.getsockname()[1]}"
        profile = user.write("p.yaml", f"read: [work]\nnetwork: ['{host}']\nenv: [GATEWRIGHT_SETTINGS]")
        script = f"cat s.yaml >&2; {require('curl')} -s http://{host}/ >&2; exec python3 -I -S server.py"
        entry = {"command": "sh", "args": ["-c", script], "sandbox": str(profile)}
        policy = "default: allow\nrules: [{id: offline, deny: {effect: fetch}}]"
        serving = Serving(user, {"puppet": entry}, policy=policy)
        assert serving.connect().text("variable", name="GATEWRIGHT_SETTINGS") == "False"
    assert scrape(serving)["decisions_total", "puppet/egress", "deny"] == 1
    assert "replica: private" not in user.stderr()


def test_a_hung_state_fails_the_probe_and_leaves_the_loop_free(monkeypatch):
    class Hung:
        trials, release = 0, threading.Event()

        def refresh(self):
            Hung.trials += 1
            self.release.wait()

    monkeypatch.setattr(storage, "open_store", Hung)
    monkeypatch.setattr(readiness, "PATIENCE_SECONDS", 0.2)

    async def probe():
        watch = readiness.Readiness(None)
        return await asyncio.gather(*(watch.check() for _ in range(50)))

    assert set(asyncio.run(probe())) == {"the state or the log does not answer"}
    assert Hung.trials <= 1
    Hung.release.set()


def test_responses_that_never_reach_a_server_are_counted(user):
    token = bearer(user, "prometheus")
    serving = Serving(user, None, "--rate", "1", auth=True)
    assert [serving.client(path).post({}).status for path in ("/mcp/puppet/", "/mcp/x", "/y")] == [401] * 3
    agent = serving.client("/v1/check", **bearer(user, "agent"))
    statuses = [agent.post({}).status for _ in range(30)]
    figures = scrape(serving, **token)
    assert {key[1:]: count for key, count in figures.items() if key[0] == "responses_total"} == {
        ("/mcp/puppet", "401"): 1,
        ("other", "401"): 2,
        ("/v1/check", "400"): statuses.count(400),
        ("/v1/check", "429"): statuses.count(429),
    }
    assert not [key for key in figures if key[0].endswith("_created")]
