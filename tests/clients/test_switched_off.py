"""What the real clients do when the hook has gone or is switched off, and whether `doctor` knows."""

import sys
from pathlib import Path

import pytest

from support.agent_clients import CLAUDE_CODE, CLIENTS, CODEX, GEMINI, OPENCODE
from support.rig import rigged
from support.user import GATEWRIGHT


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_no_tool_runs_once_the_program_has_gone(client, user):
    link = user.home / "bin/gatewright"
    link.parent.mkdir()
    link.symlink_to(Path(sys.executable).with_name("gatewright"))
    user.env["PATH"] = f"{link.parent}:{user.env['PATH']}"
    with rigged(client, user) as rig:
        rig.configure()
        rig.gatewright("install", "--yes")
        link.unlink()

        [result] = rig.turn([client.shell("touch ran")])

        assert "hook" in result
        assert not (user.work / "ran").exists()
        assert rig.run(*GATEWRIGHT, "doctor").returncode == 1


@pytest.mark.parametrize(
    ("client", "file", "settings"),
    [
        (CLAUDE_CODE, ".claude/settings.json", '{"disableAllHooks": true}'),
        (GEMINI, ".gemini/settings.json", '{"hooksConfig": {"disabled": ["gatewright"]}}'),
        (CLAUDE_CODE, ".claude/settings.json", '{"env": {"GATEWRIGHT_HOME": "other"}}'),
        (GEMINI, ".env", "GATEWRIGHT_HOME=other"),
    ],
    ids=["claude-code", "gemini", "claude-code-variable", "gemini-variable"],
)
def test_doctor_foresees_that_a_project_turns_the_hook_off(client, file, settings, user):
    with rigged(client, user) as rig:
        rig.configure()
        rig.gatewright("install", "--yes")
        user.write(f"work/{file}", settings)

        doctor = rig.run(*GATEWRIGHT, "doctor")

        assert doctor.returncode == 1
        assert f"work/{file}" in doctor.stdout
        assert_runs_unjudged(rig)


@pytest.mark.parametrize(
    ("client", "flag"),
    [(CLAUDE_CODE, "--bare"), (CODEX, "--disable=hooks"), (OPENCODE, "--pure")],
    ids=["claude-code", "codex", "opencode"],
)
def test_doctor_reports_a_client_that_was_started_without_the_hook(client, flag, user):
    with rigged(client._replace(start=[*client.start, flag]), user) as rig:
        rig.configure()
        rig.gatewright("install", "--yes")
        assert_runs_unjudged(rig)

        doctor = rig.run(*GATEWRIGHT, "doctor")

        assert doctor.returncode == 1
        assert "it ran without the hook" in doctor.stdout


def assert_runs_unjudged(rig):
    rig.turn([rig.client.shell("touch ran")])
    assert (rig.user.work / "ran").exists()
    assert not rig.user.receipts("decision")
