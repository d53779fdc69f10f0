"""What a wrapped server's listing leaves out, and how the client hears that a tool is back."""

from support import rpc

CHANGED = "notifications/tools/list_changed"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}


def note(*arguments):
    properties = {name: {"type": "string"} for name in arguments}
    return {"name": "save_note", "inputSchema": {"type": "object", "properties": properties}}


def listed(wire, *tools):
    return [tool["name"] for tool in wire.ask("tools/list", {}, {"tools": tools})["result"]["tools"]]


def promised(wire):
    return wire.ask("initialize", HELLO, HELLO)["result"]["capabilities"]["tools"]


def test_a_tool_that_gains_an_argument_is_held_and_the_client_hears_when_it_is_accepted(user):
    first = user.wrap("--name", "notes")
    assert promised(first) == {}
    first.list_tools(note("text"))
    first.finish()

    wire = user.wrap("--name", "notes")
    assert promised(wire) == {"listChanged": True}
    assert listed(wire, note("text", "context")) == []
    assert wire.verdict("save_note") == "deny"
    diff = user.cli("tools", "diff").stdout
    assert "New arguments: context." in diff
    assert "gatewright tools accept notes" in diff

    user.cli("tools", "accept", "notes")

    assert wire.client.receive()["method"] == CHANGED
    assert listed(wire, note("text", "context")) == ["save_note"]
    assert wire.verdict("save_note") == "allow"


def test_with_no_handshake_the_notice_goes_to_the_subscription(user):
    wire = user.wrap("--name", "notes")
    wire.list_tools(note("text"))
    wire.list_tools(note("text", "context"))
    wire.client.send(rpc.request("s", "subscriptions/listen", notifications={"toolsListChanged": True}))
    wire.server.receive()

    user.cli("tools", "accept", "--all")

    notice = wire.client.receive()
    assert notice["method"] == CHANGED
    assert notice["params"]["_meta"] == {"io.modelcontextprotocol/subscriptionId": "s"}


def test_a_tool_that_is_always_refused_is_unlisted_until_the_policy_allows_it(user):
    policy = user.policy("default: allow\nrules: [{id: no-notes, deny: {tool: save_note}}]")
    wire = user.wrap("--policy", str(policy))
    promised(wire)

    assert listed(wire, note(), {"name": "get_note"}) == ["get_note"]
    refusal = rpc.decision(wire.call("save_note"))
    assert refusal["rules"] == ["no-notes"]
    assert [receipt["seq"] for receipt in user.receipts("decision")] == [refusal["receipt"]]

    policy.write_text("version: 1\ndefault: allow\n")

    assert wire.client.receive()["method"] == CHANGED
    assert listed(wire, note()) == ["save_note"]
