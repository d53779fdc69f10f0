"""Spans and log records, as a collector receives them."""

import json
import os
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from gatewright.gateway.mcp import CLIENT
from gatewright.gateway.mcp.messages import parse
from gatewright.gateway.telemetry.choice import start_tracing
from gatewright.gateway.telemetry.tracing import carrying, parent_in
from support import rpc
from support.collector import Collector, attributes
from support.programs import require
from support.serving import PUPPET, Serving

TRACE, PARENT, OTHER = "1a" * 16, "2b" * 8, "3c" * 16
TRACEPARENT = f"00-{TRACE}-{PARENT}-01"
POLICY = "default: allow\nrules: [{id: never, deny: {tool: wipe}}]"
SECRET = "ghp_" + "q8Zr2LmX0vTn5KdW7yHs3BcJ9uFa6PeG1oRi"


@pytest.fixture
def collector(user):
    with Collector() as collector:
        user.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        yield collector


def traced(id, tool, traceparent=TRACEPARENT, **arguments):
    return rpc.request(id, "tools/call", name=tool, arguments=arguments, _meta={"traceparent": traceparent})


def run(user, *requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    command = ("run", "--name", "puppet", "--policy", user.policy(POLICY), "--", PUPPET["command"])
    done = user.cli(*command, *PUPPET["args"], input=lines)
    assert done.returncode == 0, done.stderr
    return {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}, done.stderr


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def test_run_joins_the_clients_trace_and_exports_no_content(user, collector):
    user.env["OTEL_EXPORTER_OTLP_HEADERS"] = "x-key=open-sesame"
    replies, _ = run(
        user,
        traced(1, "echo", text=f"confidential {SECRET}"),
        traced(2, "wipe"),
        traced(3, "fail", ["not", "one"], code=-32001),
        rpc.call(4, "heard"),
        rpc.call(5, "variable", name="OTEL_EXPORTER_OTLP_HEADERS"),
        rpc.call(SECRET, SECRET),
    )
    echo, wipe, fail = (collector.span(f"tools/call {tool}") for tool in ("echo", "wipe", "fail"))
    assert (echo.trace_id.hex(), echo.parent_span_id.hex()) == (TRACE, PARENT)
    assert echo.kind == Span.SPAN_KIND_SERVER
    assert attributes(echo) == {
        "mcp.method.name": "tools/call",
        "jsonrpc.request.id": "1",
        "gen_ai.tool.name": "echo",
        "gen_ai.operation.name": "execute_tool",
        "network.transport": "pipe",
        "gatewright.server": "puppet",
        "gatewright.verdict": "allow",
        "gatewright.rules": user.receipts("decision")[0]["rules"],
        "gatewright.receipt": user.receipts("decision")[0]["seq"],
    }
    heard = json.loads(text_of(replies[4]))
    assert heard[0]["params"]["_meta"] == {"traceparent": f"00-{TRACE}-{echo.span_id.hex()}-01"}
    assert (wipe.status.code, attributes(wipe)["error.type"]) == (Status.STATUS_CODE_ERROR, "denied")
    assert (fail.parent_span_id, attributes(fail)["rpc.response.status_code"]) == (b"", "-32001")
    [record] = [record for record in collector.records if record.span_id == wipe.span_id]
    assert (record.event_name, attributes(record)["gatewright.rules"]) == ("gatewright.decision", ["never"])
    assert "gatewright.findings" in {record.event_name for record in collector.records}
    assert b"confidential" not in collector.bytes
    assert SECRET.encode() not in collector.bytes
    assert collector.resources[0]["service.name"] == "gatewright"
    assert (collector.headers[0]["x-key"], text_of(replies[5])) == ("open-sesame", "False")


def test_serve_takes_the_parent_from_meta_and_else_from_the_header(user, collector):
    serving = Serving(user, policy=POLICY)
    header = {"traceparent": f"00-{OTHER}-{PARENT}-01"}
    merged, stateless = serving.connect("/mcp"), serving.stateless()
    assert "result" in merged.post(rpc.call(1, "puppet__echo"), **header).last()
    stateless.post(traced(1, "pid"), **header).last()
    assert (
        TRACE
        in stateless.post(rpc.call(2, "heard"), traceparent="00-zz").last()["result"]["content"][0]["text"]
    )
    assert serving.client("/v1/check").post({"tool": "wipe", "arguments": {}}, **header).status == 403
    assert serving.stop() == 0
    names = ("tools/call echo", "tools/call pid", "check wipe")
    assert [collector.span(name).trace_id.hex() for name in names] == [OTHER, TRACE, OTHER]
    assert attributes(collector.span("tools/call pid"))["mcp.protocol.version"] == "2026-07-28"
    assert collector.span("tools/call heard").parent_span_id == b""


def test_a_collector_that_never_answers_stops_neither_calls_nor_the_exit(user):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        user.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{mute.getsockname()[1]}"
        user.env |= {"OTEL_EXPORTER_OTLP_TIMEOUT": "600", "OTEL_BSP_SCHEDULE_DELAY": "1"}
        user.env["OTEL_EXPORTER_OTLP_HEADERS"] = "open sesame"
        replies, stderr = run(user, *(rpc.call(id, "echo", text="a") for id in range(20)))
    assert list(map(text_of, replies.values())) == ["a"] * 20
    assert "sesame" not in stderr


def test_unless_configured_the_sdk_is_not_imported_and_a_request_arrives_as_it_was(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    replies, imports = run(user, request := traced(1, "heard"))
    assert json.loads(text_of(replies[1])) == [request]
    assert "gatewright.gateway.gate.gates" in imports
    assert "opentelemetry" not in imports
    assert "prometheus" not in imports


@pytest.mark.parametrize(
    "variables",
    [
        {"OTEL_SDK_DISABLED": "TRUE"},
        {"GATEWRIGHT_TELEMETRY": "0"},
        {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"},
        {"OTEL_TRACES_EXPORTER": "none", "OTEL_LOGS_EXPORTER": "console"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "", "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": "http://127.0.0.1"},
    ],
)
def test_variables_meant_for_another_program_leave_it_off(monkeypatch, collector, variables):
    monkeypatch.setattr(os, "environ", {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url} | variables)
    assert start_tracing(None, "pipe") is None


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8) | st.just(TRACEPARENT),
    lambda inner: st.dictionaries(st.sampled_from(["_meta", "traceparent", "tracestate", "é"]), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(JSON.filter(lambda params: params is None or type(params) is dict))
def test_carrying_a_parent_changes_nothing_else(params):
    message = {"jsonrpc": "2.0", "id": 1, "method": "x", "params": params}
    request = parse(rpc.frame(message), CLIENT, 50)
    parent_in(meta := request.params.get("_meta", {}))
    carried = carrying(request, parent_in({"traceparent": TRACEPARENT}))
    if type(meta) is dict:
        message["params"] = request.params | {"_meta": meta | {"traceparent": TRACEPARENT}}
    assert json.loads(carried.data) == carried.members == message


@pytest.mark.parametrize("meta", [b"", b', "_meta" : {"\\udc00":0.10}'])
def test_numbers_keep_their_digits_beside_half_an_emoji(meta):
    arguments = rb'{"text":"\ud83d", "n":[1.00000000000000000001,1e2,-0,123456789012345678901234567890]}'
    frame = b'{"jsonrpc":"2.0","id":1e0,"method":"x","params": { "arguments":%s%s } }' % (arguments, meta)
    carried = carrying(parse(frame, CLIENT, 50), parent_in({"traceparent": TRACEPARENT}))
    assert arguments in carried.data
    assert b'"id":1e0' in carried.data
    assert json.loads(carried.data) == carried.members


def test_no_key_is_added_beside_one_that_a_server_could_take_for_it():
    request = parse(rpc.frame(rpc.request(1, "x", _meta={"TraceParent": "theirs"})), CLIENT, 50)
    assert carrying(request, parent_in({"traceparent": TRACEPARENT})) is request


def test_a_batch_and_an_approved_retry_are_traced(user, collector):
    serving = Serving(user, policy="default: allow\nrules: [{id: check, ask: {tool: deploy}}]")
    client = serving.connect(hello={"protocolVersion": "2025-03-26"})
    replies = client.post([rpc.call(1, "echo"), rpc.call(2, "pid")], traceparent=TRACEPARENT)
    assert replies.status == 200
    list(replies)
    forms = {"io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
    deploy = rpc.request(2, "tools/call", name="deploy", arguments={"text": "b"}, _meta=forms)
    asked = serving.stateless().post(deploy, traceparent=TRACEPARENT).last()["result"]
    answers = {key: {"action": "accept", "content": {}} for key in asked["inputRequests"]}
    deploy["params"] |= {"requestState": asked["requestState"], "inputResponses": answers}
    assert text_of(serving.stateless().post(deploy, traceparent=f"00-{OTHER}-{PARENT}-01").last()) == "b"
    assert serving.stop() == 0
    assert {collector.span(f"tools/call {tool}").trace_id.hex() for tool in ("echo", "pid")} == {TRACE}
    deploys = [span for span in collector.spans if span.name == "tools/call deploy"]
    assert [(span.trace_id.hex(), attributes(span)["gatewright.verdict"]) for span in deploys] == [
        (TRACE, "ask"),
        (OTHER, "allow"),
    ]


def test_a_call_past_a_sandboxs_time_limit_ends_its_span_and_the_next_is_traced(user, collector):
    require("bwrap")
    user.write("work/server.py", Path(PUPPET["args"][-1]).read_text())
    profile = user.write("p.yaml", "read: [work]\nlimits: {call_timeout: 1s}")
    entry = {"command": sys.executable, "args": ["-I", "-S", "server.py"], "sandbox": str(profile)}
    client = (serving := Serving(user, {"puppet": entry})).connect()
    assert "time limit" in client.post(traced(1, "hold")).last()["error"]["message"]
    heard = json.loads(text_of(client.post(traced(2, "heard")).last()))
    assert serving.stop() == 0
    assert attributes(collector.span("tools/call hold"))["error.type"] == "-32603"
    assert collector.span("tools/call heard").span_id.hex() in heard[-1]["params"]["_meta"]["traceparent"]
