"""What `serve` does between a signal and its exit."""

import asyncio
import subprocess
import sys
import threading
from unittest.mock import Mock, call

import pytest
from starlette.exceptions import HTTPException

from gatewright.gateway.doors.http import api, service
from gatewright.gateway.doors.http.scans import Scans
from gatewright.gateway.gate import CallResult
from support import rpc
from support.serving import HELLO, Serving
from support.wire import PATIENCE, wait_until

ASKING = "default: allow\nrules: [{id: check, ask: {tool: deploy}}]"
HOLD = rpc.request(1, "tools/call", name="hold", arguments={}, _meta={"progressToken": 1})
YES = {"action": "accept", "content": {}}


def signal(serving):
    serving.process.terminate()
    wait_until(lambda: serving.client("/readyz").send("GET").status == 503)


def test_open_calls_finish_while_new_work_is_turned_away(user):
    serving = Serving(user, None, "--drain-timeout", "600", policy=ASKING)
    client = serving.connect(hello={"capabilities": {"elicitation": {}}})
    stateless, check = serving.stateless(), serving.client("/v1/check")
    idle = [client.send("GET"), stateless.post(rpc.request(9, "subscriptions/listen", notifications={}))]
    forms = {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
    deploy = rpc.request(2, "tools/call", name="deploy", arguments={"text": "b"}, _meta=forms)
    asked = stateless.post(deploy).last()["result"]
    question = (waiting := client.post(rpc.call(1, "deploy", text="a"))).next()
    allowed = check.post({"tool": "note", "arguments": {}}).last()

    signal(serving)
    refused = [
        client.post(rpc.call(2, "echo")),
        stateless.post(rpc.call(2, "echo")),
        serving.client().post(rpc.request(0, "initialize", **HELLO)),
        check.post({"tool": "note", "arguments": {}}),
    ]
    assert {(reply.status, reply.headers["retry-after"]) for reply in refused} == {(503, "1")}
    assert serving.client("/healthz").send("GET").status == 200
    assert serving.client("/v1/report").post({"id": allowed["id"], "result": "done"}).status == 200
    assert client.post(rpc.result(question["id"], **YES)).status == 202
    assert waiting.last()["result"]["content"] == rpc.text("a")
    with pytest.raises(subprocess.TimeoutExpired):
        serving.process.wait(0.4)  # for the one question that is left
    answers = dict.fromkeys(asked["inputRequests"], YES)
    deploy["params"] |= {"requestState": asked["requestState"], "inputResponses": answers}
    assert stateless.post(deploy).last()["result"]["content"] == rpc.text("b")

    assert serving.process.wait(PATIENCE) == 0
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["ok"] * 3
    assert idle[0].next() is None
    idle[1].close()


@pytest.mark.parametrize("timeout", ["600", "0.5"])
def test_a_second_signal_or_the_timeout_ends_what_is_open(user, timeout):
    user.env["GATEWRIGHT_CHECKPOINT_TO"] = str(user.root / "kept")
    serving = Serving(user, None, "--drain-timeout", timeout)
    held = serving.connect().post(HOLD)
    if timeout == "600":
        signal(serving)
    assert serving.stop() == 0
    assert held.last()["error"]["code"] == -32603
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["unknown"]
    assert max((user.root / "kept").iterdir()).stem.endswith(f"{len(user.receipts()):016}")


def test_an_exit_beneath_a_running_scan_still_closes_the_gates(monkeypatch):
    async def scanning(*_):
        return True

    monkeypatch.setattr(service, "_serve", scanning)
    monkeypatch.setattr(service.signal, "signal", Mock())
    monkeypatch.setattr(service.os, "_exit", (steps := Mock()).exit)
    service.run(None, None, None, steps.gates)
    assert steps.mock_calls == [call.gates.close(), call.exit(0)]


TASKS = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "t"}},
        "tools/call": {"task": {"taskId": "t", "status": "working"}},
        "tasks/result": {"content": []},
    }.get(request["method"], {"tools": []})
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.mark.parametrize("outcome", ["ok", "unknown"])
def test_a_task_is_waited_for_and_gets_its_receipt(user, outcome):
    entry = {"command": sys.executable, "args": ["-I", "-S", "-c", TASKS]}
    client = (serving := Serving(user, {"puppet": entry}, "--drain-timeout", "600")).connect()
    client.post(rpc.request(1, "tools/call", name="build", arguments={}, task={})).last()
    signal(serving)
    with pytest.raises(subprocess.TimeoutExpired):
        serving.process.wait(0.4)
    if outcome == "ok":
        assert "result" in client.post(rpc.request(2, "tasks/result", taskId="t")).last()
    else:
        serving.process.terminate()
    assert serving.process.wait(PATIENCE) == 0
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["pending", outcome]


def test_a_report_that_is_still_being_scanned_gets_its_receipt_and_does_not_hold_up_the_end():
    gate, ruling, scans, scanned = Mock(), Mock(call=Mock(server="agent")), Scans(), threading.Event()
    gate.inspect.return_value = Mock(needs_scan=True, scan=lambda: scanned.wait(PATIENCE))
    checks = Mock(take=lambda *_: (gate, ruling))

    async def interrupt():
        report = api._Api(checks, scans, (), None).report(Mock(), {"id": "1", "result": ""}, 0)
        asyncio.get_running_loop().call_later(0.2, asyncio.current_task().cancel)
        await report

    with pytest.raises(HTTPException, match="503"):
        asyncio.run(interrupt())
    assert scans.is_scanning
    scanned.set()
    assert gate.mock_calls[-2:] == [call.record_result(CallResult(ruling, "unknown")), call.flush()]
