import pytest

from gatewright.policies import Session
from gatewright.policies.explanation.near_misses import near_misses

RULES = """
default: deny
tools: {copy: {effects: {read: $.source, write: $.target}}}
rules:
  - {id: big, ask: {tool: pay, args: {amount: {gt: 100}, currency: EUR}}}
  - {id: small, allow: {tool: tip, args: {amount: {lt: 5}}}}
  - {id: late, deny: {tool: ship, session: injected, task: night}}
  - {id: lone, deny: {tool: wipe}}
  - {id: docs, allow: {path: ~/work/docs/**}, unless: {task: audit}}
  - {id: payroll, deny: {path: ~/work/payroll/**}, unless: {path: ~/work/main.py}}
  - {id: test-first, deny: {tool: deploy}, unless: {did: run_tests}}
exceptions:
  - {rule: payroll, when: {effect: read, path: ~/work/payroll/README.md}}
"""


@pytest.mark.parametrize(
    ("tool", "arguments", "task", "expected"),
    [
        ("pay", {"amount": 100, "currency": "EUR"}, None, [("big", "key", "args.amount")]),
        ("pay", {"amount": 100, "currency": "USD"}, None, []),
        ("pay", {"amount": 101, "currency": "EUR"}, None, []),
        ("refund", {"amount": 101, "currency": "EUR"}, None, [("big", "key", "tool")]),
        ("refund", {}, None, []),
        ("tip", {"amount": "1"}, None, [("small", "key", "args.amount")]),
        ("ship", {}, "night", [("late", "key", "session")]),
        ("ship", {}, "day", []),
        ("deploy", {}, None, [("test-first", "exception", "did")]),
        ("read_file", {"path": "payroll/README.md"}, None, [("payroll", "lifted", "effect", "path")]),
        ("read_file", {"path": "docs/a.md"}, "audit", [("docs", "lifted", "task")]),
        ("read_file", {"path": "docs/a.md"}, None, []),
        ("copy", {"source": "docs/a.md", "target": "out/a.md"}, None, [("docs", "part")]),
        (
            "write_file",
            {"path": "payroll/README.md"},
            None,
            [("payroll", "exception", "path"), ("payroll", "exception", "effect")],
        ),
    ],
)
def test_the_key_that_made_the_difference_is_named(home, tool, arguments, task, expected):
    policy, session = home.policy(RULES), Session(task=task)
    action = policy.reduce(home.call(tool, arguments))

    found = near_misses(policy.loaded.whole, action, session, policy.decide(action, session))

    assert [(miss.rule.id, miss.how, *miss.keys) for miss in found] == expected
