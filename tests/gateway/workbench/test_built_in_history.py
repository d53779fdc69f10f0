"""Replay and suggest, over calls that came through a hook."""

import json

from support.hooks import Hook

ASKING = "default: allow\nrules: [{id: touchy, ask: {command: touch}}]\n"


def changes(user, policy):
    *rows, _ = map(
        json.loads, user.cli("policy", "replay", user.policy(policy), "--json").stdout.splitlines()
    )
    return [(row["tool"], row["was"], row["verdict"]) for row in rows]


def test_a_call_that_the_clients_prompt_approved_counts_as_run(user):
    hook, touch = Hook(user, policy=ASKING), {"command": "touch approved"}
    hook.before("Bash", touch)
    hook.after("Bash", touch, {"stdout": ""})
    hook.before("Read", {"file_path": "a"})
    after_bash = "default: allow\nrules: [{id: late, deny: {tool: Read, did: Bash}}]"
    assert changes(user, after_bash) == [("Read", "allow", "deny")]
    assert "touch" in user.cli("policy", "suggest").stdout


def test_a_call_that_the_clients_prompt_declined_does_not(user):
    Hook(user, policy=ASKING).before("Bash", {"command": "touch declined"})
    assert changes(user, "default: allow") == [("Bash", "ask", "allow")]


def test_a_patch_too_long_to_record_is_replayed_by_its_files(user):
    patch = "*** Begin Patch\n*** Add File: payroll/a\n" + "+lorem ipsum\n" * 400 + "*** End Patch"
    Hook(user, "codex", policy="default: allow").before("apply_patch", {"command": patch})
    denying = "default: allow\nrules: [{id: no, deny: {path: ~/work/%s/**}}]"
    assert changes(user, denying % "payroll") == [("apply_patch", "allow", "deny")]
    assert changes(user, denying % "other") == []


def test_a_patch_with_more_files_than_a_receipt_holds_is_in_doubt(user):
    patch = "".join(f"*** Add File: src/{n}\n" for n in range(200)) + "*** Delete File: payroll/a"
    Hook(user, "openclaw", policy="default: allow").before("apply_patch", {"input": patch})
    denying = "default: allow\nrules: [{id: no, deny: {effect: delete, path: ~/work/payroll/**}}]"
    assert changes(user, denying) == [("apply_patch", "allow", "unknown")]
