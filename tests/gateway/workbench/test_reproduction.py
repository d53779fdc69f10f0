"""Real traffic through real gates replays, and a signed receipt that lies does not."""

import json
import pickle
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.audit import Log, verify
from gatewright.audit.verification import workers
from gatewright.gateway.cli import main
from gatewright.gateway.gate import CallResult, Restriction, live_policy
from gatewright.gateway.gate.archive import archive_path
from gatewright.gateway.gate.ruling import Refusal
from gatewright.gateway.workbench.explanation import RuleReason, explain_recorded
from gatewright.gateway.workbench.reproduction import Reproduction
from gatewright.policies import Call
from support.asking import Asking, asking_fixture  # noqa: F401
from support.hooks import Hook
from support.programs import SEARCH_PATH, require

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
GOLDEN = Path(__file__).with_name("golden") / "v1"
POLICY = """extends: balanced
matches: {large: {args: {amount: {gt: 100}}}}
asp: [own.lp]
tools: {save: {effects: {write: $.path}}}
rules:
  - {id: check, ask: {tool: [deploy, wipe]}, reason: Releases need a second look.}
  - {id: ledger, ask: {path: /books/**}}
  - {id: never, deny: {tool: wipe}, reason: Nothing is wiped.}
  - {id: completing, deny: {method: completion/complete, args: {ref: x}}}
limits: [{id: once, match: {tool: get_quota}, max: 1, per: session}]
"""
OWN = """% an #include in a comment
deny("big #include") :- tool("pay"), match("large").
ask(T) :- tool(T), T = "odd".
"""


def decide(gateway, tool, /, method="tools/call", options=None, **arguments):
    return gateway.gate.decide(Call(method, "notes", tool, arguments), **options or {})


def traffic(folder):
    (folder / "own.lp").write_text(OWN)
    with ExitStack() as cleanup:
        gateway = Asking(cleanup, folder, POLICY)
        for tool in ("get_note", "wipe", "odd", "get_quota", "get_quota", TOKEN, f'a\n"\\{TOKEN}', "x" * 600):
            decide(gateway, tool)
        for arguments in ({"amount": 5}, {"amount": 500}, {}):
            decide(gateway, "pay", **arguments)
        decide(gateway, "read_file", path=str(gateway.home / "keys"))
        decide(gateway, None, "completion/complete", ref="x")
        decide(gateway, None, "completion/complete", ref="y")
        gateway.allow(decide(gateway, "deploy").approval)
        decide(gateway, "deploy", options={"continues": decide(gateway, "deploy")})
        decide(gateway, "deploy")
        gateway.allow(decide(gateway, "save", path="/books/a").approval, "session")
        decide(gateway, "save", path="/books/a", text="one")
        decide(gateway, "save", path="/books/a", text="two", approval="among the arguments")
        barred = Refusal(("gatewright/network",), "")
        decide(gateway, "http:fetch", options={"restriction": Restriction(barred)}, url="https://a.example")
        while (failing := decide(gateway, "get_broken")).allowed:
            gateway.gate.record_result(CallResult(failing, "error"))
        observer = Asking(cleanup, folder, "extends: observe", session="two")
        decide(observer, "read_file", path="~/.ssh/id_ed25519")
        decide(observer, "run_command", command="gatewright approvals allow 7")
        return gateway.home, gateway.receipts("decision")


class Traffic(tuple):
    __repr__ = object.__repr__  # hypothesis spells out each argument of a test


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    home, decisions = traffic(tmp_path_factory.mktemp("traffic"))
    return Traffic((home, decisions, Reproduction(home)))


def first(decisions, **wanted):
    return next(each for each in decisions if all(each.get(key) == value for key, value in wanted.items()))


def signed(home, receipt):
    """Appends it to the log, as someone who holds the key could."""
    envelope = {"v", "seq", "prev", "time", "kind", "key", "sig"}
    with closing(Log(home)) as forger:
        forger.append("decision", {key: receipt[key] for key in receipt.keys() - envelope})
    return json.loads(next(home.glob("receipts/*.jsonl")).read_bytes().splitlines()[-1])


def states(home, decisions):
    reproduction = Reproduction(home)
    return [reproduction.check(each).state for each in decisions]


def test_every_kind_of_decision_replays_from_a_copy_of_the_log_and_the_archive(log, tmp_path):
    home, decisions, _ = log
    for name in ("receipts", "policy-archive"):
        shutil.copytree(home / name, tmp_path / name)
    reproduction = pickle.loads(pickle.dumps(Reproduction(tmp_path)))
    assert [replay for each in decisions if (replay := reproduction.check(each)).state != "replayed"] == []
    own = {f"gatewright/{id}" for id in ("error", "home", "network", "loop", "commands")}
    assert {id for each in decisions for id in each["rules"]} >= {
        *own,
        "once",
        "big #include",
        "odd",
        "completing",
    }
    assert {"continues", "approval", "observed"} <= {key for each in decisions for key in each}
    assert TOKEN not in json.dumps(decisions)
    assert reproduction.check({"kind": "result"}) is None


def test_what_the_first_format_stored_still_replays():
    lines = [line for path in GOLDEN.glob("receipts/*.jsonl") for line in path.read_bytes().splitlines()]
    decisions = [fields for fields in map(json.loads, lines) if fields["kind"] == "decision"]
    assert len(decisions) > 20
    assert set(states(GOLDEN, decisions)) == {"replayed"}


@settings(max_examples=150)
@given(st.data())
def test_a_changed_verdict_is_caught_though_it_is_validly_signed(log, data):
    home, decisions, reproduction = log
    honest = data.draw(st.sampled_from(decisions))
    # Each of these is also what the gate says of such a call at another time.
    innocent = {("allow", "ask")} if {"approval", "continues"} & honest.keys() else set()
    others = [v for v in ("allow", "ask", "deny") if v != honest["verdict"]]
    verdict = data.draw(st.sampled_from([v for v in others if (honest["verdict"], v) not in innocent]))
    if (honest["verdict"], verdict) == ("ask", "allow"):
        honest = honest | {"approval": data.draw(st.sampled_from([None, "0123456789ab"]))}
    is_masked = "[secret" in (honest["tool"] or "")  # and the policy reads names
    state = reproduction.check(signed(home, honest | {"verdict": verdict})).state
    assert state == ("unknown" if is_masked else "contradicted")


@pytest.mark.parametrize(
    ("like", "changes", "why"),
    [
        ({"tool": "wipe"}, {"facts": []}, "whether the policy governs"),
        ({"tool": "wipe"}, {"facts": ["governed"]}, "leave out what the call does"),
        ({"tool": "get_note"}, {"tool": "wipe"}, "about another tool"),
        ({"tool": "get_note"}, {"rules": ["invented"]}, "its policy gives"),
        ({"tool": "get_note"}, {"policy": "../keys/signing"}, "names no policy"),
        ({"tool": "get_note"}, {"rules": 7}, "not a whole decision"),
        ({"tool": "deploy", "verdict": "allow"}, {}, "had used that approval up"),
        ({"tool": "deploy", "verdict": "allow"}, {"session": "two"}, "another session"),
        ({"tool": "deploy", "verdict": "allow"}, {"action": {"digest": "0"}}, "approves another call"),
        ({"tool": "odd"}, {"rules": ["odd"], "continues": 1}, "did not allow the same call"),
        ({"tool": "odd"}, {"rules": ["odd"]}, "no earlier receipt gives approval"),
        ({"session": "two"}, {"observed": {"verdict": "allow", "rules": []}}, "it observed allow"),
        ({"session": "two"}, {"observed": None}, "only observed"),
    ],
)
def test_a_forged_allow_is_caught(log, like, changes, why):
    home, decisions, reproduction = log
    replay = reproduction.check(signed(home, first(decisions, **like) | {"verdict": "allow"} | changes))
    assert (replay.state, why in replay.why) == ("contradicted", True), replay
    assert verify(home).receipts


def test_a_grant_for_the_session_answers_only_its_own_rules(log):
    home, decisions, reproduction = log
    grant = first(decisions, tool="save", verdict="allow")["approval"]
    forged = signed(home, first(decisions, tool="odd") | {"verdict": "allow", "approval": grant})
    assert "answers other rules" in reproduction.check(forged).why


@pytest.mark.parametrize(
    "fact", ['_unless("never","check")', 'tool("a"). allow("b")', "rego(deny)", "#include"]
)
def test_a_fact_cannot_be_a_rule(log, fact):
    _, decisions, reproduction = log
    honest = first(decisions, tool="get_note")
    assert reproduction.check(honest | {"facts": [*honest["facts"], fact]}).state == "contradicted"


def test_an_approval_that_was_pruned_is_unknown(log, tmp_path):
    home, decisions, _ = log
    approved = first(decisions, tool="deploy", verdict="allow")
    shutil.copytree(home / "policy-archive", tmp_path / "policy-archive")
    (tmp_path / "receipts").mkdir()
    (tmp_path / f"receipts/{approved['seq']:016}.jsonl").write_text(json.dumps(approved) + "\n")
    state, why, _ = Reproduction(tmp_path).check(approved)
    assert (state, f"before {approved['seq']} were pruned" in why) == ("unknown", True)


def test_an_approved_digest_does_not_cover_another_tool(asking):
    gateway = asking("default: allow\nrules: [{id: check, ask: {tool: [deploy, wipe]}}]")
    gateway.allow(id := decide(gateway, "deploy").approval)
    decide(gateway, "wipe")
    deploy, wipe = gateway.receipts("decision")
    forged = wipe | {"verdict": "allow", "action": deploy["action"], "approval": id}
    assert states(gateway.home, [forged]) == ["contradicted"]
    forged |= {"seq": 99, "continues": decide(gateway, "deploy").receipt}
    assert states(gateway.home, [forged]) == ["contradicted"]


def test_a_withdrawn_grant_does_not_count_beside_one_that_stands(asking):
    gateway = asking("default: allow\nrules: [{id: a, ask: {tool: deploy}}, {id: b, ask: {tool: wipe}}]")
    standing, withdrawn = (decide(gateway, tool).approval for tool in ("deploy", "wipe"))
    gateway.allow(standing, "session")
    gateway.allow(withdrawn, "session")
    gateway.deny(withdrawn)
    later = {"verdict": "allow", "approval": standing, "seq": 99, "time": "2999-01-01T00:00:00Z"}
    forged = [each | later for each in gateway.receipts("decision")]
    assert states(gateway.home, forged) == ["replayed", "contradicted"]


def test_a_withdrawn_grant_allows_nothing_later(asking):
    gateway = asking()
    gateway.allow(id := gateway.attempt("deploy"), "session")
    gateway.attempt("deploy")
    gateway.deny(id)
    used = gateway.receipts("decision")[-1]
    later = used | {"seq": 99, "time": "2999-01-01T00:00:00Z"}
    assert states(gateway.home, [used, later]) == ["replayed", "contradicted"]


def test_a_verdict_that_rests_on_a_masked_name_is_unknown(asking, tmp_path):
    (tmp_path / "own.lp").write_text(f'deny("named") :- tool("{TOKEN}").')
    decide(gateway := asking("default: allow\nasp: [own.lp]"), TOKEN)
    assert states(gateway.home, gateway.receipts("decision")) == ["unknown"]


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_what_rego_said_replays_without_opa(asking, tmp_path, monkeypatch, mode):
    require("opa")
    monkeypatch.setenv("PATH", SEARCH_PATH)
    (tmp_path / "own.rego").write_text(
        "package gatewright\ndeny contains input.arguments.id\nask contains input.tool"
    )
    gateway = asking(f"default: allow\nmode: {mode}\nrego: [own.rego]")
    for arguments in ({}, {"id": 'a "b" \\ c\n'}, {"id": TOKEN}, {"id": 7}):
        decide(gateway, "get_note", **arguments)
    monkeypatch.setenv("PATH", "")
    decisions = gateway.receipts("decision")
    assert [each.get("observed", each)["verdict"] for each in decisions] == ["ask", "deny", "deny", "deny"]
    assert states(gateway.home, decisions) == ["replayed"] * 4


def test_a_large_policy_replays_whole_what_stand_ins_decided(asking):
    rules = "".join(
        f"\n  - {{id: r{n}, {('deny', 'ask', 'allow')[n % 3]}: {{tool: t{n}}}}}" for n in range(60)
    )
    gateway = asking(f"rules:{rules}")
    assert [decide(gateway, f"t{n}").verdict for n in (0, 1, 2, 99)] == ["deny", "ask", "allow", "deny"]
    assert set(states(gateway.home, gateway.receipts("decision"))) == {"replayed"}


def test_an_archive_that_is_edited_or_gone_replays_nothing(asking):
    decide(gateway := asking(), "get_note")
    [decision], reproduction = gateway.receipts("decision"), Reproduction(gateway.home)
    assert reproduction.check(decision).state == "replayed"
    path = archive_path(gateway.home, decision["policy"])
    path.write_bytes(path.read_bytes().replace(b"second look", b"look"))
    assert reproduction.check(decision).state == "damaged"
    path.unlink()
    assert reproduction.check(decision).state == "unarchived"


def test_a_reloaded_policy_is_archived_and_a_deleted_archive_is_made_again(asking, tmp_path, monkeypatch):
    monkeypatch.setattr(live_policy, "LOOK_EVERY", 0)
    decide(gateway := asking(), "get_note")
    shutil.rmtree(gateway.home / "policy-archive")
    gateway.policy.refresh()
    decide(gateway, "get_note")
    (tmp_path / "policy.yaml").write_text("version: 1\ndefault: deny")
    gateway.policy.refresh()
    gateway.policy.refresh()
    assert not decide(gateway, "get_note").allowed
    assert states(gateway.home, gateway.receipts("decision")) == ["replayed"] * 3


def test_calls_are_refused_while_the_policy_cannot_be_archived(asking):
    gateway = asking()
    (obstacle := gateway.home / "policy-archive").touch()
    refused = decide(gateway, "get_note")
    assert (refused.rules, refused.receipt) == (("gatewright/no-receipt",), None)
    assert "cannot be archived" in refused.explanation
    obstacle.unlink()
    assert decide(gateway, "get_note").receipt == 1


def test_a_decision_is_explained_by_the_policy_that_made_it(log):
    home, decisions, _ = log
    explanation = explain_recorded(home, first(decisions, tool="wipe"))
    assert (explanation.state, explanation.rules[:2]) == (
        "replayed",
        (RuleReason("never", "Nothing is wiped."), RuleReason("check", "Releases need a second look.", True)),
    )
    assert (
        "approved it in receipt" in explain_recorded(home, first(decisions, tool="save", verdict="allow")).why
    )
    assert explain_recorded(home, first(decisions, session="two")).observed[0].reason
    assert explain_recorded(home, {"kind": "decision", "rules": 1}).state == "contradicted"


def test_the_command_replays_what_a_hook_decided_and_names_a_forgery(user):
    hook = Hook(user, policy="extends: balanced")
    for command in ("ls", "ls", "cat ~/.ssh/id_ed25519"):
        hook.before("Bash", {"command": command})
    next(user.home.glob("policy-*.yaml")).unlink()
    done = user.cli("audit", "verify", "--replay")
    assert (done.returncode, "Replayed 3 decisions" in done.stdout) == (0, True)
    forged = signed(user.state, user.receipts("decision")[-1] | {"verdict": "allow"})
    done = user.cli("audit", "verify", "--replay", "--json")
    assert (done.returncode, json.loads(done.stdout)["seq"]) == (1, forged["seq"])


def test_a_decision_with_no_archive_fails_the_command_in_any_process(asking, monkeypatch, capsys):
    gateway = asking()
    gateway.allow(gateway.attempt("deploy"))
    gateway.attempt("deploy")
    old = signed(gateway.home, gateway.receipts("decision")[0] | {"policy": "sha256:" + "0" * 64})
    monkeypatch.setenv("GATEWRIGHT_HOME", str(gateway.home))
    monkeypatch.setattr(workers, "POOL_FROM_BYTES", 0)
    assert main(["audit", "verify", "--replay", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["ok"], report["replayed"], report["not_replayed"]) == (False, 2, 1)
    assert [example["seq"] for example in report["examples"]] == [old["seq"]]


def test_a_halt_replays_as_the_gates_own_refusal(user):
    hook = Hook(user)
    hook.before("Bash", {"command": "ls"})
    user.cli("session", "halt", "one")
    hook.before("Bash", {"command": "ls"})
    explanation = explain_recorded(user.state, user.receipts("decision")[-1])
    assert (explanation.state, explanation.rules[0].id) == ("replayed", "gatewright/halted")
    assert "the rules say allow" in explanation.why
