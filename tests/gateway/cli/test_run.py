"""The options and settings of `gatewright run`."""

import stat

import pytest

from gatewright.gateway.system.identity import principal


@pytest.mark.parametrize(
    ("flags", "settings", "complaint"),
    [
        (["--policy", "balenced"], {}, "Did you mean 'balanced'?"),
        (["--name", "a/b"], {}, "cannot hold a slash"),
        (["--session", "a\nb"], {}, "printable"),
        ([], {"GATEWRIGHT_FSYNC": "maybe"}, "must be 1 or 0"),
        ([], {"GATEWRIGHT_MAX_FRAME_BYTES": "1MB"}, "whole number"),
        ([], {"GATEWRIGHT_HOME": "/dev/null/state"}, "Set GATEWRIGHT_HOME"),
    ],
)
def test_bad_configuration_stops_before_the_server_starts(user, flags, settings, complaint):
    user.env |= settings

    done = user.cli("run", *flags, "--", "touch", "started")

    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert not (user.work / "started").exists()


def test_the_name_the_session_and_the_task_reach_rules_and_receipts(user):
    user.env["GATEWRIGHT_SESSION"] = "outranked"
    policy = f"rules: [{{id: a, allow: {{server: mail, task: triage, principal: '{principal()}'}}}}]"
    wire = user.wrap("--name", "mail", "--session", "monday", "--task", "triage", policy=policy)

    assert wire.verdict("get_time") == "allow"

    receipt = user.receipts("decision")[0]
    assert (receipt["server"], receipt["session"], receipt["task"]) == ("mail", "monday", "triage")


def test_by_default_the_state_is_private_and_the_working_folders_policy_is_ignored(user):
    user.env["GATEWRIGHT_SESSION"] = "tuesday"
    user.write("work/policy.yaml", "version: 1\ndefault: allow\n")

    assert user.wrap().verdict("read_file", path=".netrc") == "deny"

    assert stat.S_IMODE(user.state.stat().st_mode) == 0o700
    assert user.receipts("decision")[0]["session"] == "tuesday"


def test_a_folder_in_the_command_is_one_that_paths_are_relative_to(user):
    user.write("vault/a.txt", "x")
    policy = "default: allow\nrules: [{id: vault, deny: {path: ~/vault/**}}]"
    wire = user.wrap(policy=policy, launcher=["env", f"ROOT={user.home}"])

    assert [wire.verdict("read_file", path=path) for path in ("vault/a.txt", "a.txt")] == ["deny", "allow"]
