"""Clients let the tool run after any failure but status 2 with a reason."""

import json
import subprocess
import sys

import pytest

from gatewright.gateway.doors.hooks import registration
from support.hooks import Hook

LS = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
EVENT = json.dumps({"hook_event_name": "PreToolUse", **LS})


def assert_blocks(done, cause):
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def sabotaged(user, code, event=EVENT, **options):
    """Runs the hook after `code`, which can call `instead(f)` to put `f` in the place of its work."""
    script = f"""import os, re, signal, sys, time
from gatewright.gateway.cli import main
from gatewright.gateway.doors.hooks import caller, replies, streams, supervisor
os.environ["GATEWRIGHT_RESIDENT"] = "0"
def instead(work): supervisor._handle = lambda *_: work()
{code}
main(["hook", "claude-code", "--session", "one"])"""
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, input=event, env=user.env, text=True, capture_output=True, timeout=60, **options
    )


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("{}", "no hook_event_name"),
        ("[" * 100_000, "nested too deeply"),
        (EVENT.replace('"ls"', '"ls", "command": "id"'), "repeated"),
        (EVENT.replace('"ls"', "NaN"), "out of range"),
        (EVENT.replace("PreToolUse", "pretooluse"), "not known"),
        (EVENT.replace('{"command": "ls"}', "7"), "no tool_input"),
    ],
    ids=range(8),
)
def test_an_event_that_cannot_be_read_blocks(user, event, cause):
    assert_blocks(user.cli("hook", "codex", input=event), cause)


def test_a_bad_set_up_blocks_tools_and_not_prompts(user):
    prompt = json.dumps(Hook(user).event(2, prompt="hello"))
    for words, cause in [
        (["--polcy", "x"], "--polcy"),
        (["--policy", user.policy("rules: [")], "not valid YAML"),
    ]:
        assert_blocks(user.cli("hook", "claude-code", *words, input=EVENT), cause)
        assert user.cli("hook", "claude-code", *words, input=prompt).returncode == 0
    user.env["GATEWRIGHT_HOME"] = str(user.write("file", "") / "state")
    assert_blocks(user.cli("hook", "claude-code", input=EVENT), "cannot make")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.modules['re2'] = None", "re2"),
        ("sys.modules['gatewright.gateway.doors.hooks.caller'] = None", "its hook broke"),
        ("streams.MAX_EVENT_BYTES = 16", "larger than"),
        ("instead(lambda: os.kill(os.getpid(), signal.SIGKILL))", "crashed"),
        ("instead(lambda: sys.exit(0))", "crashed"),
        ("instead(lambda: (os.kill(os.getppid(), signal.SIGTERM), time.sleep(2)))", "SIGTERM"),
        ("replies.DECIDING_SECONDS = 0.3; instead(lambda: sum(range(10**12)))", "more than 0.3 seconds"),
        ("caller.DECIDING_SECONDS = 0.3; os.dup2(os.pipe()[0], 0)", "the event took"),
    ],
)
def test_a_hook_that_breaks_blocks(user, code, cause):
    assert_blocks(sabotaged(user, code), cause)


def test_a_result_that_could_not_be_checked_labels_the_session(user):
    event = json.dumps({"hook_event_name": "PostToolUse", **LS})
    assert_blocks(sabotaged(user, "instead(lambda: 1 / 0)", event), "The call did run")
    assert user.cli("hook", "claude-code", "--session", "one", input=EVENT).stdout == "{}\n"
    assert "unscanned" in user.cli("session", "show", "one").stdout


def test_gemini_is_blocked_by_a_command_that_dies_in_silence():
    [entry] = dict(registration.registrations("gemini", "false"))["hooks", "BeforeTool"]["hooks"]
    assert_blocks(subprocess.run(entry["command"], shell=True, capture_output=True, text=True), "did not run")


@pytest.mark.parametrize(
    ("client", "switch"),
    [
        ("claude-code", '"onFailure": "block"'),
        ("codex", '"onFailure": "block"'),
        ("cursor", '"failClosed": true'),
    ],
)
def test_a_missing_program_blocks_tools_and_nothing_else(client, switch):
    for (_, event), entry in registration.registrations(client, "missing"):
        assert (switch in json.dumps(entry)) == event.startswith(("Pre", "pre", "beforeMCP"))


def test_cursor_is_also_told_of_a_failure_in_its_own_words(user):
    done = user.cli("hook", "cursor", input="{")
    assert (done.returncode, json.loads(done.stdout)["permission"]) == (2, "deny")
