import json
import random
import shutil
from pathlib import Path

import pytest

from support import rpc
from support.programs import require

LONG = "lorem ipsum " * 40
TOKEN = "ghp_" + "Zx8Qm2Lr7Tb4Vn1Kc9Wd5Hs3Jf6Gp0Ya2Ue7"
OPEN = "default: allow\n"
PROSE = {"content": rpc.text("The meeting has moved to the second floor.")}

BUSY = """extends: balanced
tools:
  sh: {shell: $.command}
  vault: {effects: [read], returns: [secret]}
  mail: {effects: {send: $.to}}
  pay: {effects: {pay: $.to}}
rules:
  - {id: payroll, deny: {path: ~/work/payroll/**}}
  - {id: test-first, deny: {tool: deploy}, unless: {did: run_tests}}
  - {id: sealed, deny: {effect: send, session: secret}}
  - {id: careful, ask: {tool: write_file, path: ~/work/docs, session: untrusted}}
  - {id: no-push, deny: {command: git push}}
  - {id: big, ask: {tool: pay, args: {amount: {gt: 80}}}}
limits:
  - {id: spend, match: {tool: pay}, sum: $.amount, max: 150, per: 1d}
  - {id: reads, match: {effect: read, path: ~/work/src}, max: 4, per: session}
"""
PATHS = [
    "src/a.py",
    "payroll/may.csv",
    "docs/../payroll/x",
    "docs/a.md",
    "link/may.csv",
    "~/work/src/b.py",
    ".netrc",
]
SCRIPTS = [
    "git push",
    "cat src/a.py | wc -l",
    "cd payroll && ls",
    "rm -rf ~/x",
    f"echo {LONG} > docs/n",
    "$X",
]


def replayed(user, policy, *flags):
    done = user.cli(
        "policy", "replay", policy if isinstance(policy, Path) else user.policy(policy), "--json", *flags
    )
    assert done.returncode == 0, done.stderr
    *rows, last = map(json.loads, done.stdout.splitlines())
    assert last["summary"]["changed"] + last["summary"]["unknown"] == len(rows)
    return rows


def changes(user, policy, *flags):
    return [(row["tool"], row["verdict"]) for row in replayed(user, policy, *flags)]


def record(user, policy, *calls, session="s"):
    wire = user.wrap("--name", "box", "--session", session, policy=policy)
    for tool, arguments, *answer in calls:
        wire.ask(
            "tools/call", {"name": tool, "arguments": arguments}, answer[0] if answer else {"content": []}
        )
    wire.finish()


def without_folders(receipt):
    for member in ("returns", "trusted"):
        receipt.get("action", {}).pop(member, None)
    return {name: value for name, value in receipt.items() if name != "folders"}


def any_call(rng):
    tool, arguments = rng.choice([
        ("read_file", {"path": rng.choice(PATHS)}),
        ("read_file", {"path": rng.choice(PATHS)}),
        ("write_file", {"path": rng.choice(PATHS), "content": rng.choice(["x", LONG, TOKEN])}),
        ("sh", {"command": rng.choice(SCRIPTS)}),
        ("sh", {"command": rng.choice(SCRIPTS)}),
        ("pay", {"to": "ada", "amount": rng.choice([20, 60.5, 90, "x"])}),
        ("mail", {"to": "ada@example.com", "body": LONG}),
        ("fetch", {"url": f"https://example.com/?q={rng.choice(['x', TOKEN, 'y' * 300])}"}),
        (rng.choice(["vault", "run_tests", "deploy", "deploy"]), {}),
    ])  # fmt: skip
    return tool, arguments, rng.choice([PROSE, {"content": []}, {"content": [], "isError": True}])


@pytest.mark.parametrize("seed", range(2))
def test_the_policy_in_force_changes_nothing_and_neither_does_a_copy(user, seed):
    rng = random.Random(seed)
    user.write("work/payroll/may.csv", "")
    (user.work / "link").symlink_to("payroll")
    for session in "aba":
        record(user, BUSY, *(any_call(rng) for _ in range(70)), session=session)
        user.cli("session", "reset", session)
    decided = {rule for receipt in user.receipts("decision") for rule in receipt["rules"]}
    assert decided >= {"payroll", "test-first", "sealed", "no-push", "spend", "reads"}
    assert replayed(user, BUSY) == []
    # With another digest, no recorded verdict can be taken over: each has to be worked out.
    assert replayed(user, BUSY + "# a copy\n") == []
    as_of_old = "".join(f"{json.dumps(without_folders(receipt))}\n" for receipt in user.receipts())
    next(user.state.glob("receipts/*.jsonl")).write_text(as_of_old)
    assert replayed(user, BUSY + "# a copy\n") == []


def test_changes_are_listed_and_filtered_and_nothing_is_written(user):
    record(user, OPEN, ("read_file", {"path": "a\x1b.py"}), ("wipe", {}))
    before = {path: path.read_bytes() for path in user.state.rglob("*") if path.is_file()}
    policy = user.policy(OPEN + "rules: [{id: no-work, deny: {path: ~/work}}]")
    table = user.cli("policy", "replay", policy).stdout
    assert table.splitlines()[1].split() == [
        "1",
        "box/read_file",
        "allow",
        "→",
        "deny",
        "no-work",
        f"{user.work}/a\\x1b.py",
    ]
    assert table.endswith("2 calls replayed: 1 allow → deny.\n")
    assert changes(user, "default: ask", "--tool", "wipe") == [("wipe", "ask")]
    assert changes(user, policy, "--rule", "no-work") == [("read_file", "deny")]
    assert before == {path: path.read_bytes() for path in user.state.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("rules: [{id: a, deny: {path: /etc}}]", []),
        ("rules: [{id: a, deny: {path: ~/work/a}}]", ["deny"]),
        ("rules: [{id: a, deny: {args: {content: {regex: x}}}}]", ["unknown"]),
        ("rules: [{id: a, deny: {args: {key: {glob: ghp_*}}}}]", ["unknown"]),
        ("rules: [{id: a, deny: {args: {content: {regex: x}, path: b}}}]", []),
        ("rules: [{id: a, deny: {args: {content: {regex: x}}}}, {id: b, deny: {effect: write}}]", ["deny"]),
        ("tools: {write_file: {shell: $.content}}\nrules: [{id: a, deny: {command: rm}}]", ["unknown"]),
        ("tools: {write_file: {effects: {send: $.key}}}\nrules: [{id: a, deny: {to: eve}}]", ["unknown"]),
        ("tools: {write_file: {effects: {send: $.key}}}\nrules: [{id: a, deny: {path: /etc}}]", []),
        ("tools: {write_file: {effects: {send: $.key}}}\nrules: [{id: a, deny: {effect: send}}]", ["deny"]),
        ("limits: [{id: a, sum: $.content, max: 5, per: session}]", ["unknown"]),
    ],
)
def test_what_is_gone_is_unknown_only_where_it_could_matter(user, policy, expected):
    record(user, OPEN, ("write_file", {"path": "a", "content": LONG, "key": TOKEN}))
    assert [verdict for _, verdict in changes(user, OPEN + policy)] == expected


def test_effects_past_those_recorded_are_unknown_unless_the_arguments_give_them(user):
    record(
        user,
        OPEN,
        *(("read_multiple_files", {"paths": [f"f{n}" for n in range(count)]}) for count in (100, 200)),
    )
    assert [v for _, v in changes(user, OPEN + "rules: [{id: a, deny: {path: ~/work/f99}}]")] == [
        "deny",
        "unknown",
    ]
    assert [v for _, v in changes(user, OPEN + "rules: [{id: a, deny: {path: ~/work/f1}}]")] == [
        "deny",
        "deny",
    ]
    assert changes(user, OPEN + "rules: [{id: a, deny: {effect: send}}]") == []


def test_a_session_takes_the_course_that_the_policy_gives_it(user):
    record(user, OPEN, ("fetch", {"url": "https://a.example"}, PROSE), ("deploy", {}), ("deploy", {}))
    needs = "{id: b, deny: {tool: deploy}, unless: {did: fetch}}"
    fears = "{id: b, deny: {tool: deploy, session: %s}}"
    no_fetch = "{id: a, deny: {tool: fetch}}"
    both = [("deploy", "deny")] * 2
    assert changes(user, f"{OPEN}rules: [{needs}]") == []
    assert changes(user, f"{OPEN}rules: [{no_fetch}, {needs}]") == [("fetch", "deny"), *both]
    assert changes(user, f"{OPEN}rules: [{fears % 'untrusted'}]") == both
    assert changes(user, f"{OPEN}rules: [{no_fetch}, {fears % 'untrusted'}]") == [("fetch", "deny")]
    assert (
        changes(user, f"{OPEN}tools: {{fetch: {{returns: [secret]}}}}\nrules: [{fears % 'secret'}]") == both
    )
    assert changes(user, OPEN + "limits: [{id: a, match: {tool: deploy}, max: 1, per: 1h}]") == both[:1]


def test_findings_carry_over_until_a_reset(user):
    record(user, OPEN, ("get_key", {}, {"content": rpc.text(TOKEN)}), ("before", {}))
    user.cli("session", "reset", "s")
    record(user, OPEN, ("after", {}))
    assert changes(user, OPEN + "rules: [{id: a, deny: {session: secret}}]") == [("before", "deny")]


def test_what_a_refused_call_would_have_led_to_is_unknown(user):
    needs = "{id: b, deny: {tool: deploy}, unless: {did: check}}"
    record(user, f"{OPEN}rules: [{{id: a, deny: {{tool: check}}}}, {needs}]", ("check", {}), ("deploy", {}))
    assert changes(user, f"{OPEN}rules: [{needs}]") == [("check", "allow"), ("deploy", "unknown")]


def test_approvals_halts_and_observed_verdicts_are_no_changes(user):
    record(user, "extends: observe", ("read_file", {"path": ".netrc"}))
    assert replayed(user, "extends: observe\n# a copy") == []
    wire = user.wrap("--session", "t", policy="extends: balanced")
    user.cli("approvals", "allow", rpc.decision(wire.call("wipe"))["approval"])
    assert wire.verdict("wipe") == "allow"
    user.cli("session", "halt", "t")
    assert wire.verdict("read_file", path="a") == "deny"
    wire.finish()
    assert changes(user, "extends: balanced\n# a copy") == [
        ("read_file", "deny")
    ]  # the one that was observed


def test_a_link_is_judged_by_where_it_led(user):
    (user.work / "link").symlink_to("payroll")
    record(user, OPEN, ("read_file", {"path": "link/may.csv"}))
    (user.work / "link").unlink()
    assert changes(user, OPEN + "rules: [{id: a, deny: {path: ~/work/payroll}}]") == [("read_file", "deny")]


def test_schemas_are_checked_against_the_pins(user):
    wire = user.wrap(policy=OPEN)
    wire.list_tools({"name": "count", "inputSchema": {"type": "object", "required": ["n"]}})
    wire.call("count", n=1)
    wire.call("count")
    wire.finish()
    assert [row["rules"] for row in replayed(user, OPEN + "validate: true")] == [["gatewright/schema"]]


def test_rego_is_unknown_only_of_the_arguments_that_it_reads(user):
    require("opa")
    wire = user.wrap(policy=OPEN)
    wire.list_tools({"name": "write_file", "inputSchema": {"properties": {"content": {"type": "string"}}}})
    wire.call("write_file", path="a", content=LONG)
    wire.finish()
    for argument, expected in (("path", []), ("content", [("write_file", "unknown")])):
        user.write(
            "extra.rego", f'package gatewright\ndeny contains "x" if input.arguments.{argument} == "b"\n'
        )
        assert changes(user, OPEN + "rego: [extra.rego]") == expected


def test_receipts_without_folders_replay(user):
    shutil.copytree(Path(__file__).parents[2] / "audit/golden/v1/receipts", user.state / "receipts")
    rows = replayed(user, OPEN + "rules: [{id: a, deny: {path: /notes}}]")
    assert [(row["seq"], row["verdict"]) for row in rows] == [(1, "deny"), (4, "allow")]


@pytest.mark.parametrize("command", [("replay", "balanced"), ("suggest",)])
def test_a_damaged_log_is_named(user, command):
    record(user, OPEN, ("wipe", {}))
    [segment] = user.state.glob("receipts/*.jsonl")
    whole = segment.read_bytes()
    for damaged, cause in ((whole + b"junk\n", "line 3"), (whole.replace(b'"allow"', b"7"), "seq 1")):
        segment.write_bytes(damaged)
        done = user.cli("policy", *command)
        assert done.returncode == 2
        assert cause in done.stderr


def test_no_log_replays_nothing(user):
    done = user.cli("policy", "replay", "balanced")
    assert (done.returncode, "there is no log" in done.stderr, user.state.exists()) == (0, True, False)
