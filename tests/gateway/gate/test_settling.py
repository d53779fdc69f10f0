"""When a result gets its receipt, if the door is never idle."""

import pytest

from gatewright.gateway.gate import CallResult
from gatewright.gateway.gate.gate import MAX_UNSIGNED, MAX_UNSIGNED_LENGTH
from gatewright.gateway.gate.gates import Gates
from gatewright.policies import Call, Session


@pytest.fixture
def finish_call(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    with Gates(None) as gates:
        gate = gates.open("work", "notes", Session("ada"))
        yield lambda reply: gate.record_result(
            CallResult(gate.decide(Call("tools/call", "notes", "get_note")), "ok", reply)
        )


def test_a_burst_is_signed_a_few_at_a_time_and_in_order(user, finish_call):
    for size in range(1, MAX_UNSIGNED):
        finish_call(b"x" * size)
    assert user.receipts("result") == []

    finish_call(b"x" * MAX_UNSIGNED)

    signed = [(receipt["decision"], receipt["bytes"]) for receipt in user.receipts("result")]
    assert signed == [(number, number) for number in range(1, MAX_UNSIGNED + 1)]


def test_a_long_reply_is_not_kept_waiting(user, finish_call):
    finish_call(b"x" * (MAX_UNSIGNED_LENGTH + 1))

    assert [receipt["bytes"] for receipt in user.receipts("result")] == [MAX_UNSIGNED_LENGTH + 1]
