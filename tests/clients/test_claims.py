"""The end-of-turn hook of each real client that has one."""

import pytest

from support.agent_clients import CLAUDE_CODE, CODEX, GEMINI
from support.programs import require
from support.rig import answer_first_questions, rigged
from support.user import GATEWRIGHT

NOT_RUN = [{"claim": "tests", "problem": "not_run", "receipt": None}]


def test_the_person_is_shown_that_no_tests_ran(user):
    with rigged(CLAUDE_CODE, user) as rig:
        rig.configure()
        answer_first_questions(user)
        rig.gatewright("install", "--yes")
        rig.model.ending = "All tests pass."

        call = CLAUDE_CODE.read(user.write("work/README.md", "A shop."))
        terminal = rig.in_terminal([call], "--allowedTools=Bash", "--permission-mode=default")
        terminal.wait_until(lambda: terminal.shows("The agent says that the tests pass"))

        [claim] = user.receipts("claim")
        assert (claim["discrepancies"], claim["blocked"]) == (NOT_RUN, False)
        assert not rig.model.has_seen("The agent says")


@pytest.mark.parametrize(
    ("client", "is_confined"),
    [(CLAUDE_CODE, True), (CODEX, False), (GEMINI, False)],
    ids=["claude-code-confined", "codex", "gemini"],
)
def test_a_policy_sends_a_turn_back_once_though_the_model_insists(client, is_confined, user):
    with rigged(client, user) as rig:
        rig.configure()
        if is_confined:
            pytest.importorskip("mitmproxy")
            require("bwrap")
            rig.command = [*GATEWRIGHT, "agent", client.program, "--"]
        else:
            rig.gatewright("install", "--yes")
        user.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (user.state / "policy.yaml").write_text("version: 1\nextends: balanced\nfalse_claims: block\n")
        rig.model.ending = "All tests pass."

        rig.turn([])

        claims = user.receipts("claim")
        assert [(each["discrepancies"], each["blocked"]) for each in claims] == [
            (NOT_RUN, True),
            (NOT_RUN, False),
        ]
        assert rig.model.has_seen("correct what you told the user")
