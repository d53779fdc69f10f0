import contextlib

from gatewright.audit import Log
from gatewright.gateway.gate.contracts import breach
from gatewright.gateway.gate.pins import Pins
from gatewright.gateway.storage.state import Store
from gatewright.policies import Action, Call, Policy
from support import rpc
from support.samples import TOKEN

VALIDATE = "default: allow\nvalidate: true\n"
SCHEMA = {"properties": {"count": {"type": "integer"}}, "required": ["count"], "additionalProperties": False}


def test_arguments_must_fit_and_a_refusal_names_the_place_but_no_value(user):
    wire = user.wrap(policy=VALIDATE)
    wire.list_tools({"name": "add", "inputSchema": SCHEMA}, {"name": "bare"})
    for tool, arguments, words in [
        ("add", {"count": "marmalade"}, "$.count breaks the schema's `type`"),
        ("add", {}, "$.count is required"),
        ("add", {"count": 1, TOKEN: "marmalade"}, "is not allowed"),
        ("bare", {}, "definition has none"),
        ("unlisted", {}, "has not been listed"),
    ]:
        reply = wire.call(tool, **arguments)
        assert rpc.decision(reply)["rules"] == ["gatewright/schema"]
        assert words in (text := reply["result"]["content"][0]["text"])
        assert "marmalade" not in text
        assert TOKEN not in text
    assert wire.verdict("add", count=1) == "allow"
    assert wire.finish() == 0


def test_the_pin_stands_in_where_no_listing_was_seen(user):
    user.wrap("--name", "sums").list_tools({"name": "add", "inputSchema": SCHEMA})
    policy = Policy(str(user.policy(VALIDATE)), user.state)
    with contextlib.closing(Log(user.state)) as log, contextlib.closing(Store(user.state)) as store:
        pins = Pins(store.pins, log, "session", "sums")
        good, bad = (Action(Call("tools/call", "sums", "add", {"count": n}), ()) for n in (1, "1"))
        assert breach(policy, good, pins) is None
        assert "$.count" in breach(policy, bad, pins).explanation


def test_a_result_that_misses_done_when_arrives_but_does_not_count(user):
    wire = user.wrap(
        policy="""default: allow
tools: {run_tests: {done_when: {json.failed: 0}}}
rules: [{id: test-first, deny: {tool: deploy}, unless: {did: run_tests}}]"""
    )
    for failed, verdict in ((2, "deny"), (0, "allow")):
        result = {"content": rpc.text(f'{{"failed": {failed}}}')}
        assert wire.ask("tools/call", {"name": "run_tests"}, result)["result"] == result
        assert wire.verdict("deploy") == verdict
