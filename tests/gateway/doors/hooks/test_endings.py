"""The hook at the end of a turn."""

import json
import subprocess

import pytest

from gatewright.gateway.doors.hooks import registration
from support.hooks import Hook


def start(user, source="startup", **options):
    hook = Hook(user, session=None, **options)
    hook.send({"hook_event_name": "SessionStart", "session_id": "a", "source": source})
    return hook


def ending(text, session_id="a"):
    members = {"last_assistant_message": text, "stop_hook_active": False}
    return {"hook_event_name": "Stop", "session_id": session_id, **members}


def test_the_person_is_told_of_an_edit_after_the_tests(user):
    hook = start(user)
    for tool, arguments in [("Bash", {"command": "pytest"}), ("Write", {"file_path": "a.py", "content": ""})]:
        assert hook.send(ending("Done.")) == {}
        hook.before(tool, arguments, session_id="a")
        hook.after(tool, arguments, {"stdout": ""}, session_id="a")

    answer = hook.send(ending("All tests pass."))

    edit = user.receipts("decision")[-1]["seq"]
    assert list(answer) == ["systemMessage"]
    assert answer["systemMessage"].endswith(f"edited after the last run (receipt {edit}).")
    assert "tests: stale" in user.cli("audit", "log").stdout


def test_a_conversation_that_began_before_the_hook_is_not_accused(user):
    hook = start(user, "resume")
    assert hook.send(ending("All tests pass.")) == {}
    assert hook.send(ending("All tests pass.", session_id="b")) == {}
    assert start(user).send(ending("All tests pass."))


def test_a_check_that_fails_lets_the_turn_end(user):
    hook = start(user, policy="extends: balanced\nfalse_claims: block")
    assert hook.send(ending("All tests pass."))["decision"] == "block"
    hook.words[-1] += ".missing"

    done = user.cli(*hook.words, input=json.dumps(ending("All tests pass.")))

    assert (done.returncode, done.stdout) == (0, "{}\n")
    assert "the hook failed" in done.stderr


@pytest.mark.parametrize(
    ("client", "event"), [("claude-code", "Stop"), ("codex", "Stop"), ("gemini", "AfterAgent")]
)
def test_no_status_of_the_program_sends_a_turn_back(client, event):
    [entry] = dict(registration.registrations(client, "sh -c 'exit 2'"))["hooks", event]["hooks"]
    assert subprocess.run(["sh", "-c", entry["command"]]).returncode == 0
