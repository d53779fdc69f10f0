"""Traffic through a real `gatewright run`."""

import json
import os
import subprocess
import sys

import pytest

from support.rpc import call, decision, frame, notification, request, result, text
from support.user import User
from support.wire import wait_until

POLICY = "default: allow\nrules:\n  - {id: no-wipe, deny: {tool: wipe}}\n"
MIB = 1 << 20

# Like servers built on the official Python SDK, this drops its unfinished work at end of file.
IMPATIENT_SERVER = """
import json, os, sys, threading
def answer(id):
    os.write(1, json.dumps({"jsonrpc": "2.0", "id": id, "result": {}}).encode() + b"\\n")
for line in sys.stdin:
    threading.Timer(0.2, answer, [json.loads(line)["id"]]).start()
os._exit(0)
"""


def test_an_allowed_call_passes_and_a_refused_one_does_not(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    assert wire.call("get_note")["result"] == {"content": text("done")}
    assert decision(wire.call("wipe")) == {
        "verdict": "deny",
        "rules": ["no-wipe"],
        "receipt": user.receipts("decision")[-1]["seq"],
    }
    assert wire.finish() == 0
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["ok"]


def test_a_banner_goes_to_stderr_and_a_split_character_arrives_whole(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    wire.client.send(call(1, "get_note"))
    wire.server.receive()
    reply = json.dumps(result(1, content=text("🙂")), ensure_ascii=False).encode()
    cut = reply.index("🙂".encode()) + 2
    wire.server.write(b"\x1b[2JListening\n\n" + reply[:cut])
    wait_until(lambda: "Listening" in user.stderr())
    wire.server.write(reply[cut:] + b"\r\n")
    assert wire.client.receive() == result(1, content=text("🙂"))
    assert "\x1b" not in user.stderr()


def test_large_frames_cross_while_neither_side_is_reading(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    up, down = request(1, "x/up", pad="u" * 8 * MIB), notification("x/down", pad="d" * 8 * MIB)
    wire.client.send(up)
    wire.server.send(down)
    assert (wire.client.receive(), wire.server.receive()) == (down, up)


@pytest.mark.parametrize("fast", ["client", "server"])
def test_a_fast_writer_is_paused_and_loses_nothing(user: User, fast: str) -> None:
    wire = user.wrap(policy=POLICY)
    writer, reader = (wire.client, wire.server) if fast == "client" else (wire.server, wire.client)
    message = notification("x/flood", pad="x" * 10_000)
    line = frame(message) + b"\n"
    taken = writer.offer(line * 2000, 1)
    assert taken < 4 * MIB
    assert all(reader.receive() == message for _ in range(taken // len(line)))
    writer.write(line[taken % len(line) :])
    assert reader.receive() == message


def test_a_result_is_recorded_only_once_the_client_has_it(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    wire.client.send(call(1, "get_note"))
    wire.server.receive()
    wire.server.send(result(1, content=text("x" * (MIB // 2))), b"sent")
    wait_until(lambda: "sent" in user.stderr())
    assert user.receipts("result") == []
    assert wire.client.receive()["id"] == 1
    wait_until(lambda: user.receipts("result"))


def test_frames_past_the_size_limit_fail_their_calls_and_work_goes_on(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    wire.client.send(call(1, "get_note", pad="x" * 64 * MIB), call(2, "get_note"))
    assert wire.server.receive()["id"] == 2
    wire.server.send(result(2, pad="x" * 64 * MIB))
    for id in (1, 2):
        reply = wire.client.receive()
        assert (reply["id"], "size limit" in reply["error"]["message"]) == (id, True)
    assert wire.verdict("get_note") == "allow"


def test_a_log_that_is_unusable_at_the_start_refuses_calls_until_it_is_put_right(user: User) -> None:
    obstacle = user.state / "receipts"
    user.state.mkdir(mode=0o700, exist_ok=True)
    obstacle.touch()
    wire = user.wrap(policy=POLICY)
    refusal = wire.call("get_note")
    assert decision(refusal) == {"verdict": "deny", "rules": ["gatewright/no-receipt"], "receipt": None}
    assert str(obstacle) in refusal["result"]["content"][0]["text"]
    obstacle.unlink()
    assert wire.verdict("get_note") == "allow"
    assert (wire.finish(), user.cli("audit", "verify").returncode) == (0, 0)


def test_an_unread_stderr_does_not_stall_the_session(user: User) -> None:
    wire = user.wrap(policy=POLICY, stderr=subprocess.PIPE)
    wire.server.send(*[b"chatter " * 50] * 1000, notification("x/done"))
    assert wire.client.receive() == notification("x/done")


@pytest.mark.parametrize("source", ["pipe", "file"])
def test_calls_sent_ahead_of_end_of_file_are_answered(user: User, source: str) -> None:
    calls = "\n".join(json.dumps(call(id, "get_note")) for id in range(20))  # the last has no newline
    command = ("run", "--policy", user.policy(POLICY), "--", sys.executable, "-c", IMPATIENT_SERVER)
    with user.write("calls.jsonl", calls).open() as file:
        done = user.cli(*command, stdin=file) if source == "file" else user.cli(*command, input=calls)
    replies = sorted(map(json.loads, done.stdout.splitlines()), key=lambda reply: reply["id"])
    assert (done.returncode, replies) == (0, [result(id) for id in range(20)])


def test_a_shared_stdout_is_left_blocking(user: User) -> None:
    reader, writer = os.pipe()
    with open(reader), open(writer, "w"):
        assert user.start("run", "--", "true", stdin=subprocess.DEVNULL, stdout=writer).wait() == 0
        assert os.get_blocking(writer)


def test_an_idle_gateway_takes_up_an_edited_policy(user: User) -> None:
    policy = user.policy("default: allow\n")
    wire = user.wrap("--policy", policy)
    assert wire.verdict("wipe") == "allow"
    policy.write_text(f"version: 1\n{POLICY}")
    wait_until(user.stderr)
    assert wire.verdict("wipe") == "deny"
