"""`policy prove`, `policy diff` and the warnings of `policy check`, as they are typed."""

import json
from contextlib import closing

import pytest

from gatewright.audit import Log

LEAKY = """default: allow
tools:
  vault/get_key: {effects: {read: $.path}, returns: [secret]}
  web/fetch: {effects: {fetch: $.url}}
invariants: [{id: no-leak, never: {effect: fetch, session: secret}}]
"""
LISTING = {"tools": [{"name": "get_key"}, {"name": "fetch"}]}


def pin(user, server, *names):
    user.wrap("--name", server).list_tools(*({"name": n, "inputSchema": {"type": "object"}} for n in names))


def test_a_counterexample_is_told_step_by_step_and_can_be_pasted_as_a_test(user):
    tools = user.write("tools.json", json.dumps(LISTING))

    told = user.cli("policy", "prove", user.policy(LEAKY), "--tools", tools)
    row = json.loads(user.cli("policy", "prove", user.policy(LEAKY), "--tools", tools, "--json").stdout)

    lines = told.stdout.splitlines()
    assert (told.returncode, lines[0]) == (1, "no-leak: counterexample")
    assert lines[1].startswith("  1. vault/get_key {")
    assert lines[2] == '  2. web/fetch {"url": "https://other.example/"} is allowed by the default'
    tests = json.dumps([{"calls": row["calls"], "expect": "allow"}])
    assert user.cli("policy", "test", user.policy(f"{LEAKY}tests: {tests}")).returncode == 0


def test_the_pinned_tools_are_the_default(user):
    policy = user.policy(LEAKY)
    assert "--tools" in user.cli("policy", "prove", policy).stderr

    pin(user, "vault", "get_key")
    assert "None of these tools can make such a call" in user.cli("policy", "prove", policy).stdout

    pin(user, "web", "fetch")
    assert "no-leak: counterexample" in user.cli("policy", "prove", policy).stdout


ONLY_FILES = """default: allow
rules: [{id: p, deny: [{server: files, path: /payroll/**}, {server: files, host: drop.example}]}]
invariants:
  - {id: no-payroll, never: {effect: read, path: /payroll/**}}
  - {id: no-drop, never: {effect: send, host: drop.example}}
"""


def proofs(user, policy):
    rows = map(json.loads, user.cli("policy", "prove", "--json", policy).stdout.splitlines())
    return {row["invariant"]: row for row in rows}


def test_a_hooked_clients_tools_are_covered_before_their_first_call(user):
    policy = user.policy(ONLY_FILES)
    pin(user, "files", "read_file")
    user.write(".claude/settings.json", "{}")
    before = proofs(user, policy)["no-payroll"]
    assert (before["status"], before["covered"]) == ("proved", {"pinned tools": 1})

    assert user.cli("install", "--yes").returncode == 0

    after = proofs(user, policy)["no-payroll"]
    assert after["calls"][-1]["tool"].startswith("claude-code/")
    assert "claude-code's own tools" in after["covered"]


@pytest.mark.parametrize(
    ("kind", "fields", "broken"),
    [
        ("decision", {"method": "tools/call", "tool": "read_file"}, "no-payroll"),
        ("decision", {"method": "resources/read", "tool": None}, "no-payroll"),
        ("decision", {"method": "tools/call", "tool": "http:fetch"}, "no-drop"),
        ("sandbox", {"network": ["a.example"]}, "no-drop"),
    ],
)
def test_doors_that_pin_nothing_are_known_from_the_log(user, kind, fields, broken):
    user.state.mkdir(exist_ok=True)
    with closing(Log(user.state)) as log:
        log.append(kind, {"server": "other", **fields})

    assert proofs(user, user.policy(ONLY_FILES))[broken]["status"] == "counterexample"


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + json.dumps(LISTING, indent=1).replace("\n", "\r\n").encode(),
        json.dumps({"jsonrpc": "2.0", "id": 1, "result": LISTING}).encode("utf-16"),
        json.dumps(LISTING["tools"]).encode(),
    ],
)
def test_a_listing_is_read_however_it_was_saved(user, saved):
    (file := user.home / "tools.json").write_bytes(saved)

    assert user.cli("policy", "prove", "balanced", "--tools", file).returncode == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{nope", "not JSON"),
        ('{"prompts": []}', "not a tools/list result"),
        ('{"tools": []}', "lists 0 tools"),
        ('{"tools": [{"name": 7}]}', "tool 1"),
        ('{"tools": [{"name": "a"}], "nextCursor": "b"}', "one page of several"),
    ],
)
def test_a_listing_that_cannot_be_used_proves_nothing(user, text, cause):
    done = user.cli("policy", "prove", "balanced", "--tools", user.write("tools.json", text))

    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)


def test_a_policy_with_no_invariants_is_not_proved(user):
    done = user.cli("policy", "prove", user.policy(""), "--tools", user.write("t.json", json.dumps(LISTING)))

    assert (done.returncode, "nothing to prove" in done.stderr) == (2, True)


def test_diff_fails_on_what_it_shows_and_on_what_it_cannot_rule_out(user):
    tight = user.policy('default: allow\nrules: [{id: a, deny: {tool: "wipe\\e[2J"}}]')
    limited = user.policy("default: allow\nlimits: [{id: few, max: 1, per: session}]")
    loose = user.policy("default: allow")

    shown, doubted = (user.cli("policy", "diff", old, loose) for old in (tight, limited))

    assert (shown.returncode, doubted.returncode, user.cli("policy", "diff", loose, tight).returncode) == (
        1,
        1,
        0,
    )
    assert "was deny (a), is allow (default)" in shown.stdout
    assert "\x1b" not in shown.stdout
    row = json.loads(user.cli("policy", "diff", limited, loose, "--json").stdout)
    assert row == {"kind": "unknown", "reason": "The limit few is gone."}


def test_check_warns_of_idle_rules_and_of_names_that_match_nothing(user):
    pin(user, "ci", "deploy", "wipe")
    policy = user.policy(
        "default: allow\nrules:\n"
        "  - {id: a, deny: {tool: [wipe, delpoy]}}\n"
        "  - {id: b, ask: {tool: ci/wipe, args: {tool: hammer}}}\n"
    )

    done = user.cli("policy", "check", policy)

    shadowed, stray, summary = done.stdout.splitlines()
    assert shadowed.startswith(f"{policy}:5: the rule b is shadowed")
    assert stray == f"{policy}:4: delpoy matches no pinned tool. Did you mean 'deploy'?"
    assert "with 2 warnings" in summary
    assert (done.returncode, user.cli("policy", "check", policy, "--strict").returncode) == (0, 1)


def test_check_suggests_no_name_that_is_merely_the_nearest(user):
    pin(user, "fs", "create_directory")

    done = user.cli(
        "policy", "check", user.policy("default: allow\nrules: [{id: a, deny: {tool: get_record}}]\n")
    )

    assert done.stdout.splitlines()[0].endswith("get_record matches no pinned tool.")


def test_check_finds_a_slip_in_the_tests(user):
    done = user.cli("policy", "check", user.policy("tests: [{calls: [{tool: a}], expct: deny}]"))

    assert (done.returncode, "expct" in done.stderr) == (1, True)
