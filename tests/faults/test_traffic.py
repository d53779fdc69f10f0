"""A side that stops reading, and a server that will not stop talking."""

import time

import pytest

from support import rpc
from support.faulty import IS_LONG, MIB, Run, Serve, allowed_marks, linux_only, long_only, marks, words

pytestmark = linux_only

MEMORY_CAP = 512 * MIB
FLOOD = 20_000 if IS_LONG else 2000
UNREAD_MIB = 600 if IS_LONG else 48


def capped(start, door):
    gateway = start(door)
    assert gateway.rules("get_note") is None
    gateway.cap_memory(MEMORY_CAP)
    return gateway


def wait_for_rest(gateway):
    before = None
    while before != (before := round(gateway.cpu_seconds(), 1)):
        time.sleep(1 if IS_LONG else 0.2)


def test_a_flood_of_notifications_arrives_in_order_and_then_the_reply(start, door, record_property):
    gateway = capped(start, door)
    cpu = gateway.cpu_seconds()

    *notes, reply = gateway.messages(rpc.call(1, "get_note", flood=FLOOD))

    numbers = [int(note["params"]["data"]) for note in notes]
    assert numbers == (list(range(FLOOD)) if door is Run else sorted(set(numbers)))
    assert numbers
    assert words(reply) == "done"
    assert gateway.rules("get_note") is None
    record_property("sent, arrived", (FLOOD, len(numbers)))
    record_property("CPU microseconds each", round((gateway.cpu_seconds() - cpu) / FLOOD * 1e6))
    record_property("peak MiB", gateway.peak_mib())


@pytest.mark.parametrize("door", [Run, Serve], ids=["run", "serve"])
def test_a_client_that_stops_reading_costs_bounded_memory_and_gets_its_reply(start, door, record_property):
    gateway = capped(start, door)
    before = gateway.peak_mib()
    messages = gateway.messages(rpc.call(1, "get_note", flood=UNREAD_MIB * 16, pad=MIB // 16))
    next(messages)

    wait_for_rest(gateway)

    if door is Serve:
        assert gateway.serving.connect("/mcp/witness").text("get_note") == "done"
    record_property("MiB gained", gained := gateway.peak_mib() - before)

    assert gained < 32
    assert [words(message) for message in messages if "id" in message] == ["done"]
    assert gateway.rules("get_note") is None


def test_run_holds_back_the_client_of_a_server_that_stops_reading(user, start, record_property):
    gateway = capped(start, Run)
    before = gateway.peak_mib()
    assert gateway.rules("get_note", then_sleep=600) is None
    calls = b"".join(rpc.frame(rpc.call(n, "get_note", pad="." * 20_000)) + b"\n" for n in range(400))

    taken = gateway.client.offer(calls, 0.5)

    assert taken < 4 * MIB
    record_property("KiB taken, MiB gained", (taken >> 10, gateway.peak_mib() - before))
    gateway.process.terminate()
    assert "stopped before the server answered" in words(gateway.client.receive())
    gateway.close()
    gateway.process.wait(30)
    assert len(user.receipts("result")) == len(user.receipts("decision"))


def test_serve_stops_a_server_that_stops_reading_and_serves_the_others(user, start):
    user.env["GATEWRIGHT_MAX_FRAME_BYTES"] = str(MIB)
    gateway = capped(start, Serve)
    assert gateway.rules("get_note", then_sleep=600) is None

    calls = [gateway.client.begin("POST", rpc.call(n, "get_note", pad="." * (MIB // 2))) for n in range(6)]

    answers = [connection.getresponse().read() for connection in calls]
    assert all(b'"error"' in answer for answer in answers)
    assert gateway.serving.connect("/mcp/witness").text("get_note", mark="other") == "done"
    assert marks(user) == {"other"} <= allowed_marks(user)


@long_only
def test_serve_refuses_calls_that_pile_up_before_they_use_its_memory(start, record_property):
    gateway = capped(start, Serve)
    assert gateway.rules("get_note", then_sleep=600) is None
    pad = "." * 4 * MIB

    calls = [gateway.client.begin("POST", rpc.call(n, "get_note", pad=pad)) for n in range(31)]

    assert b"too many requests are waiting" in calls[-1].getresponse().read()
    assert gateway.serving.connect("/mcp/witness").text("get_note") == "done"
    record_property("peak MiB", gateway.peak_mib())
