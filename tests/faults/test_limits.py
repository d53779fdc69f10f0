"""Input just past each limit that the docs state, under a cap on memory."""

import json
import resource
from contextlib import suppress

import pytest

from support import rpc
from support.faulty import IS_LONG, MIB, Run, Serve, linux_only, long_only, marks, words
from support.sites import Site, start_proxy

pytestmark = linux_only

MEMORY_CAP = 512 * MIB
POLICY = """extends: balanced
tools: {sh: {shell: $.command}, db: {sql: $.sql, dialect: postgres}}
limits: [{id: spend, match: {tool: tip}, sum: $.amount, max: 1e29, per: session}]
"""


def past(tool, **arguments):
    return rpc.call(1, tool, mark="past", **arguments)


def with_json(text):
    return rpc.frame(past("get_note", x=0)).replace(b'"x": 0', b'"x": ' + text)


def of_size(size):
    return with_json(b'"%b"' % (b"." * (size - len(with_json(b'""')))))


# Each has a part of what its refusal must say.
MESSAGES = {
    "201 levels": (lambda: with_json(b"[" * 198 + b"]" * 198), "200"),
    "a batch of 1,025": (lambda: [past("get_note") | {"id": n} for n in range(1025)], "batch"),
    "an id of 1,025 characters": (lambda: past("get_note") | {"id": "i" * 1025}, "id"),
    "a name of 513 characters": (lambda: past("t" * 513), "512"),
    "100,001 values": (lambda: past("frob", x=["a b"] * 100_001), "100,000"),
    "a command of 1 MiB and a byte": (lambda: past("sh", command="echo " + "a" * (MIB - 4)), "command"),
    "a command 41 levels deep": (lambda: past("sh", command="echo $(" * 41 + "ls" + ")" * 41), "40"),
    "1,000,001 characters of SQL": (lambda: past("db", sql="SELECT 1".ljust(1_000_001)), "1,000,000"),
    "33 brackets in SQL": (lambda: past("db", sql="SELECT " + "(" * 33 + "1" + ")" * 33), "32"),
    "a million values": (lambda: with_json(b"[%b0]" % (b"0," * 1_000_000)), "1,000,000"),
    "an amount of 31 digits": (lambda: past("tip", amount=10**30), "spend"),
}
COSTLY_MESSAGES = {
    "a frame of 64 MiB and a byte": (lambda: of_size(64 * MIB + 1), "limit"),
    "a result of 64 MiB": (lambda: rpc.call(1, "get_note", say=".", times=64 * MIB), "limit"),
    "100,001 paths to look up": (
        lambda: past("frob", cwd="/usr", paths=[f"d{n}/a" for n in range(50_001)]),
        "100,000",
    ),
    "50,001 steps of a command": (lambda: past("sh", command="ls;" * 50_001), "50,000"),
    "250,001 tokens of SQL": (lambda: past("db", sql="SELECT 1" + ",1" * 125_000), "250,000"),
    "16 million lists": (lambda: with_json(b"[%b[]]" % (b"[]," * 16_000_000)), "1,000,000"),
    "a batch of 16 million lists": (lambda: b"[[%b[]]]" % (b"[]," * 16_000_000), "1,000,000"),
    "just under a million objects": (lambda: with_json(b"[%b0]" % (b'{"a":{"b":{}}},' * 249_000)), "100,000"),
}


def test_a_message_past_a_limit_is_refused_and_the_next_is_served(user, start, door, record_property):
    gateway = start(door, POLICY)
    assert gateway.rules("get_note") is None
    gateway.cap_memory(MEMORY_CAP)

    for name, (make, expected) in (MESSAGES | (COSTLY_MESSAGES if IS_LONG else {})).items():
        message, cpu = make(), gateway.cpu_seconds()
        reply = gateway.exchange(message)
        record_property(name, f"{gateway.cpu_seconds() - cpu:.2f} s of CPU, peak {gateway.peak_mib()} MiB")

        assert reply and ("error" in reply or rpc.decision(reply)), name  # noqa: PT018
        assert expected in words(reply), name
        assert gateway.rules("get_note", mark=name[0]) is None, name
        assert "past" not in marks(user), name


@long_only
def test_run_refuses_the_request_after_65536_open_ones(start, record_property):
    gateway = start(Run)
    gateway.cap_memory(MEMORY_CAP)
    gateway.client.send(*(rpc.request(f"n{n}", "x/unanswered") for n in range(65_537)))

    assert gateway.client.receive()["id"] == "n65536"
    record_property("peak MiB", gateway.peak_mib())
    gateway.client.send(rpc.notification("notifications/cancelled", requestId="n0"))
    assert gateway.rules("get_note") is None


@long_only
def test_serve_refuses_a_long_head_and_a_large_check(start):
    gateway = start(Serve)
    gateway.cap_memory(MEMORY_CAP)
    checks = gateway.serving.client("/v1/check")

    assert checks.post(b" " * (16 * MIB + 1)).status == 413
    with suppress(ConnectionError):
        assert checks.post(b"{}", padding="." * (MIB // 2)).status in (400, 431)
    assert gateway.rules("get_note") is None


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@long_only
def test_the_proxy_refuses_a_body_of_16_mib_and_a_byte(user):
    pytest.importorskip("mitmproxy")
    with Site() as site:
        policy = user.policy(f"rules: [{{id: site, allow: {{host: '{site.host}'}}}}]")
        process, client = start_proxy(user, "--policy", policy)
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

        assert client.ask(site.url + "/", "POST", bytes(16 * MIB + 1)).status == 403
        assert client.ask(site.url + "/").status == 200
        assert [seen.method for seen in site.seen] == ["GET"]


@long_only
def test_a_hook_blocks_an_event_of_64_mib_and_a_byte(user):
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {}})

    done = user.cli("hook", "claude-code", input=event.ljust(64 * MIB + 1), preexec_fn=cap)

    assert done.returncode == 2
    assert "64 MiB" in done.stderr


@pytest.mark.parametrize(
    ("body", "expected"),
    [("#" * (4 * MIB - 10), "4 MiB"), ("tests: " + "[" * 33 + "]" * 33, "32"), ("extends: 1.yaml", "16")],
    ids=["size", "levels", "files"],
)
@long_only
def test_a_policy_past_a_limit_fails_the_start(user, body, expected):
    for number in range(1, 17):
        user.write(f"{number}.yaml", "version: 1\n" + f"extends: {number + 1}.yaml" * (number < 16))

    done = user.cli("run", "--policy", user.policy(body), "--", "true", preexec_fn=cap)

    assert done.returncode == 2
    assert expected in done.stderr.replace(str(user.root), "")
