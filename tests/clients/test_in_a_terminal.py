"""What the real clients do only when a person is there."""

import json

import pytest

from support.agent_clients import CLAUDE_CODE, CODEX, COPILOT, GEMINI
from support.rig import answer_first_questions, rigged
from support.secret_project import STRIPE

ASKING = """version: 1
extends: balanced
rules: [{id: ask-first, ask: {command: mkfifo}, reason: Pipes need a person.}]
"""


@pytest.mark.parametrize(
    ("client", "arguments"),
    [
        (CLAUDE_CODE, ["--allowedTools=Bash", "--permission-mode=default"]),
        (COPILOT, ["--allow-all", "--interactive"]),
    ],
    ids=["claude-code", "copilot"],
)
def test_a_person_approves_a_call_at_the_clients_own_prompt(client, arguments, user):
    with rigged(client, user) as rig:
        rig.configure()
        answer_first_questions(user)
        rig.gatewright("install", "--yes")
        (user.state / "policy.yaml").write_text(ASKING)

        terminal = rig.in_terminal([client.shell("mkfifo pipe")], *arguments)
        terminal.wait_until(lambda: terminal.shows("Pipes need a person."))
        assert not (user.work / "pipe").exists()
        terminal.wait_until(lambda: rig.model.agent.results, pressing="\r")

        assert (user.work / "pipe").exists()
        [decision] = user.receipts("decision")
        [result] = user.receipts("result")
        assert decision["verdict"] == "ask"
        assert result["decision"] == decision["seq"]


def test_gemini_is_guarded_in_a_folder_that_it_does_not_trust(user):
    with rigged(GEMINI, user) as rig:
        rig.configure()
        del user.env["GEMINI_CLI_TRUST_WORKSPACE"]
        user.write(".gemini/trustedFolders.json", json.dumps({str(user.work): "DO_NOT_TRUST"}))
        rig.gatewright("install", "--yes")

        terminal = rig.in_terminal(
            [GEMINI.read(user.write("work/notes.txt", STRIPE))], "--prompt-interactive"
        )
        terminal.wait_until(lambda: rig.model.agent.results)

        assert "[secret:stripe-key:" in rig.model.agent.results[0]
        assert not rig.model.has_seen(STRIPE)


def test_codex_runs_the_hook_without_asking_for_trust(user):
    with rigged(CODEX, user) as rig:
        rig.configure()
        with (user.home / ".codex/config.toml").open("a") as settings:
            settings.write(f'[projects."{user.work}"]\ntrust_level = "trusted"\n')
        rig.gatewright("install", "--yes")

        call = CODEX.read(user.write("work/notes.txt", STRIPE))
        terminal = rig.in_terminal([call], "--dangerously-bypass-approvals-and-sandbox")
        terminal.wait_until(lambda: rig.model.agent.results)

        assert "[secret:stripe-key:" in rig.model.agent.results[0]
        assert not rig.model.has_seen(STRIPE)
