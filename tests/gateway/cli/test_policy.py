"""`gatewright policy init` and `gatewright policy check`."""

import json
import re


def test_init_writes_the_default_policy_once_and_its_examples_are_valid(user):
    file = user.state / "policy.yaml"
    assert user.cli("policy", "init").returncode == 0
    file.write_text(edited := re.sub(r"(?m)^  # ", "  ", file.read_text()))

    again, checked = user.cli("policy", "init"), user.cli("policy", "check", "--json")

    assert (again.returncode, file.read_text()) == (2, edited)
    assert "already exists" in again.stderr
    assert json.loads(checked.stdout).items() >= {"policy": str(file), "ok": True}.items()


def test_init_says_why_it_cannot_write(user):
    done = user.cli("policy", "init", "none/policy.yaml")

    assert done.returncode == 2
    assert "cannot write none/policy.yaml" in done.stderr


def test_check_takes_a_pack_and_makes_no_state(user):
    done = user.cli("policy", "check", "observe")

    assert done.returncode == 0
    assert "observe is fine, and only observes" in done.stdout
    assert not user.state.exists()


def test_check_gives_the_file_the_line_and_a_suggestion(user):
    file = user.policy("rules:\n  - {id: a, deny: {tol: wipe}}\n")

    plain, as_json = user.cli("policy", "check", file), user.cli("policy", "check", file, "--json")

    error = f"{file}:3: unknown key 'tol' in a match. Did you mean 'tool'?"
    assert (plain.returncode, plain.stderr.strip()) == (1, error)
    assert (as_json.returncode, json.loads(as_json.stdout)["error"]) == (1, error)


def test_checking_a_file_that_is_not_there_is_bad_usage(user):
    done = user.cli("policy", "check", "absent.yaml")
    assert done.returncode == 2
    assert "absent.yaml" in done.stderr
