"""`audit log`, `approvals` and `tools` say what happened, and not what was hoped for."""

import json
import re

from gatewright.gateway.cli.demo.scenes import INVOICE
from support import console
from support.hooks import Hook

ASKING = "default: allow\nrules: [{id: check, ask: {tool: [Bash, pay]}}]"


def outcomes(user, *flags):
    rows = user.cli("audit", "log", *flags).stdout
    return re.findall(r"  ask +([a-z ]+):", rows)


def test_a_call_that_the_client_asked_about_is_followed_to_its_end(user):
    hook = Hook(user, policy=ASKING)
    for name in ("ran", "declined", "left"):
        hook.before("Bash", {"command": f"touch {name}"})
    hook.after("Bash", {"command": "touch ran"}, {"stdout": ""})
    denied = user.cli("approvals", "deny", user.receipts("decision")[1]["approval"]).stdout
    assert "is not stopped" in denied
    assert "Waiting: The client's own prompt" in user.cli("approvals", "list").stdout
    assert outcomes(user) == ["approved and ran", "declined", "waiting"]

    hook.prompt("Leave that")
    assert outcomes(user, "--verdict", "ask") == ["approved and ran", "declined", "unknown"]
    assert json.loads(user.cli("approvals", "list", "--json").stdout)["status"] == "unknown"


def test_an_answer_that_cannot_work_says_so(user):
    policy = user.policy(ASKING)
    wire = user.wrap("--session", "one", "--policy", policy)
    wire.call("pay", amount=1)
    wire.call("pay", amount=2)
    first, second = (receipt["approval"] for receipt in user.receipts("decision"))
    user.cli("session", "halt", "one")
    assert re.search("does not let .* halted", user.cli("approvals", "allow", first).stdout)
    user.cli("session", "resume", "one")

    policy.write_text("a faulty edit: [")  # leaves the old rules in force
    assert json.loads(user.cli("approvals", "list", "--json").stdout)["status"] == "waiting"
    policy.write_text("version: 1\ndefault: ask")
    assert "Void: The policy has been edited" in user.cli("approvals", "list").stdout
    assert re.search("does not let .* edited", user.cli("approvals", "allow", second).stdout)


def test_an_edit_to_the_projects_policy_voids_a_question_too(user):
    project = user.write("work/.gatewright/policy.yaml", "version: 1\nrules: [{id: a, ask: {tool: pay}}]")
    user.wrap().call("pay")
    assert json.loads(user.cli("approvals", "list", "--json").stdout)["status"] == "waiting"
    project.write_text("version: 1\nrules: [{id: b, ask: {tool: pay}}]")
    assert json.loads(user.cli("approvals", "list", "--json").stdout)["status"] == "void"


def test_accepting_a_flagged_tool_says_that_it_stays_refused(user):
    wire = user.wrap("--name", "mail")
    wire.list_tools(console.tool("get", "Lists contacts."))
    wire.list_tools(console.tool("get", INVOICE))
    assert "mail/get is refused" in user.cli("tools", "accept", "mail").stdout
    assert "Nothing is held" not in user.cli("tools", "diff").stdout
    assert wire.verdict("get") == "deny"


def test_a_row_puts_a_write_before_reads_and_keeps_the_names_of_files(user):
    folder = user.work / ("deep" * 20)
    sources = " ".join(f"{folder}/part-{number}.txt" for number in range(9))
    Hook(user).before("Bash", {"command": f"cat {sources} > {folder}/joined.txt"})
    assert re.search("  write …/joined.txt, .* more$", user.cli("audit", "log").stdout.strip())
