"""The hook at the end of a turn."""

import json
import subprocess
from contextlib import nullcontext

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.doors.hooks import endings, registration
from gatewright.gateway.doors.hooks.conversation import Sessions
from gatewright.gateway.gate.gates import Gates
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
    assert answer["systemMessage"].endswith(f"since source code was last edited (receipt {edit}).")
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


def test_a_long_log_is_indexed_over_several_turns(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.setattr("gatewright.audit.index.building._BATCH_BYTES", 10_000)
    monkeypatch.setattr(endings, "MAX_INDEXED_BYTES", 15_000)
    with Gates("balanced") as gates:
        for _ in range(3):
            gates.log.append("note", {"text": "a" * 10_000})
        hook = endings.Endings(user.state, Sessions("claude-code", "one", "one"), gates)
        hook.note_start({"session_id": "a", "source": "startup"})

        with pytest.raises(UsageError, match="still being indexed"):
            hook.answer(ending("All tests pass."), nullcontext)
        assert "systemMessage" in hook.answer(ending("All tests pass."), nullcontext)


@pytest.mark.parametrize(
    ("client", "event"), [("claude-code", "Stop"), ("codex", "Stop"), ("gemini", "AfterAgent")]
)
def test_no_status_of_the_program_sends_a_turn_back(client, event):
    [entry] = dict(registration.registrations(client, "sh -c 'exit 2'"))["hooks", event]["hooks"]
    assert subprocess.run(["sh", "-c", entry["command"]]).returncode == 0
