from concurrent.futures import ThreadPoolExecutor

from support import rpc

SPEND = "default: allow\nlimits: [{id: spend, match: {tool: pay}, sum: $.amount, max: 3, per: 1d}]\n"


def refusal(reply):
    return rpc.decision(reply)["rules"], reply["result"]["content"][0]["text"]


def test_racing_processes_spend_exactly_the_budget(user):
    wires = [user.wrap("--session", f"s{number}", policy=SPEND) for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda wire: [wire.verdict("pay", amount=0.1) for _ in range(20)], wires)
    assert sum(run.count("allow") for run in runs) == 30
    for amount, words in (
        (0.1, "3.0 used, 0.0 left.\nRetry in 86"),
        (4, "this call alone"),
        (-1, "$.amount"),
    ):
        rules, text = refusal(wires[0].call("pay", amount=amount))
        assert rules == ["spend"]
        assert words in text
    assert wires[0].verdict("get_balance") == "allow"


def test_only_calls_that_were_dispatched_count(user):
    wire = user.wrap(
        policy="""default: allow
rules: [{id: check, ask: {tool: deploy}}, {id: never, deny: {tool: wipe}}]
limits: [{id: few, max: 2, per: session, reason: Two is plenty.}]"""
    )
    assert [wire.verdict(tool) for tool in ("deploy", "wipe", "get_note")] == ["ask", "deny", "allow"]
    failed = wire.ask("tools/call", {"name": "get_note"}, {"content": [], "isError": True})
    assert rpc.decision(failed) is None
    rules, text = refusal(wire.call("deploy"))
    assert rules == ["few"]
    assert "Two is plenty. Calls are limited to 2 per session: 2 used" in text
