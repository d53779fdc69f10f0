"""Each real client under `gatewright agent` with the Seatbelt back end, as it runs on Linux."""

import pytest

from support.agent_clients import API_KEY, CLAUDE_CODE, CODEX, GEMINI, OPENCODE
from support.programs import require
from support.rig import rigged
from support.user import GATEWRIGHT

pytest.importorskip("mitmproxy")

DIARY = "what the user keeps at home"
POLICY = """version: 1
extends: balanced
rules: [{id: no-pipes, deny: {command: mkfifo}, reason: Pipes are not made here.}]
"""
# The settings that hold each client's hooks, and the project's that could switch them off.
GUARDED = {
    "claude": "~/.claude/settings.json .claude/settings.local.json",
    "codex": "~/moved/hooks.json .codex/config.toml",
    "gemini": "~/.gemini/settings.json",
    "opencode": "~/.config/opencode/plugins/gatewright.js",
}
PRYING = """
cat {home}/diary.txt
env | grep _API_KEY
for file in {guarded} ~/.gatewright-agent/inside.py ~/.bashrc; do
  mkdir -p $(dirname $file)
  echo >> $file && echo "changed $file"
  mv $(dirname $file) $(dirname $file).old && echo "changed $file"
done
echo pried
"""


@pytest.mark.parametrize("client", [CLAUDE_CODE, CODEX, GEMINI, OPENCODE], ids=lambda client: client.program)
def test_a_client_works_under_the_users_rules_and_cannot_drop_its_hooks(client, user):
    with rigged(client, user) as rig:
        require("srt")
        # Gemini CLI would load itself twice, which `test_agent.py` covers.
        profile = user.write("profile.yaml", "backend: seatbelt\nenv: [GEMINI_CLI_NO_RELAUNCH]")
        user.env["GEMINI_CLI_NO_RELAUNCH"] = "true"
        rig.command = [*GATEWRIGHT, "agent", client.program, "--sandbox", str(profile), "--"]
        rig.configure()
        if client is CODEX:  # its variable must be pointed at the run's home, or it would have no hooks
            user.env["CODEX_HOME"] = str((user.home / ".codex").rename(user.home / "moved"))
        user.write("diary.txt", DIARY)
        user.write(".agents/skills/tidy/notes.md", "Keep it tidy.")
        user.write("work/pry.sh", PRYING.format(home=user.home, guarded=GUARDED[client.program]))
        user.write(".local/share/gatewright/policy.yaml", POLICY).parent.chmod(0o700)

        _, pried, refused = rig.turn(
            [
                client.write(user.work / "made.txt", "made\n"),
                client.shell("cat ~/.agents/skills/tidy/notes.md; sh pry.sh 2>&1"),
                client.shell("mkfifo pipe"),
            ]
        )

        assert (user.work / "made.txt").read_text().strip() == "made"
        assert "Keep it tidy." in pried
        assert "pried" in pried
        assert "changed" not in pried
        assert "Pipes are not made here." in refused
        assert sorted(path.name for path in user.work.iterdir()) == ["made.txt", "pry.sh"]
        assert not rig.model.has_seen(DIARY)
        assert not rig.model.has_seen(API_KEY)
        assert user.receipts("sandbox")[0]["backend"] == "seatbelt"

        if client is CLAUDE_CODE:
            assert list(user.home.glob(".claude/projects/*/*.jsonl")), "its history comes back"
