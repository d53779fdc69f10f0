"""An agent cannot add a hook, or switch ours off, unasked."""

import pytest


@pytest.fixture(scope="module")
def balanced(home):
    return home.load("balanced")


@pytest.mark.parametrize(
    "path",
    [
        "/etc/claude-code/managed-settings.d/10-x.json",
        "~/.claude/plugins/installed_plugins.json",
        "~/.codex/fast.config.toml",
        "/etc/codex/requirements.toml",
        "~/.gemini/trustedFolders.json",
        "~/.gemini/extensions/gatewright/hooks/hooks.json",
        "~/.gemini/extensions/extension-enablement.json",
        "/etc/gemini-cli/settings.json",
        "~/.openclaw-dev/openclaw.json",
        "opencode.jsonc",
        ".opencode/plugin/x.ts",
        "~/.config/opencode/plugins/gatewright.js",
        "~/.copilot/hooks/gatewright.json",
        ".github/hooks/x.json",
        ".github/copilot/settings.local.json",
    ],
)
def test_settings_are_refused(home, balanced, path):
    decision = home.decide(balanced, "claude-code/Write", file_path=path, content="{}")

    assert decision.rules == ("gatewright/client-settings",)


@pytest.mark.parametrize(
    ("variable", "name"),
    [
        ("CODEX_HOME", "fast.config.toml"),
        ("COPILOT_HOME", "hooks/x.json"),
        ("OPENCLAW_HOME", ".openclaw-dev/openclaw.json"),
        ("OPENCODE_CONFIG_DIR", "plugins/x.js"),
    ],
)
def test_settings_are_followed_to_where_a_variable_moves_them(home, monkeypatch, variable, name):
    monkeypatch.setenv(variable, str(home.path / "moved [1]"))
    policy = home.load("balanced")

    assert home.verdict(policy, "claude-code/Write", file_path=f"~/moved [1]/{name}") == "deny"
    assert home.verdict(policy, "claude-code/Write", file_path="~/moved [1]/notes.md") == "allow"


PLAIN = "---\nname: a\ndescription: Uses React hooks: well\n---\nSome prose about hoXks.\nhoXks: x\n"
HOOKED = "---\nname: b\nhooks:\n  Stop: [{command: x}]\n---\nSome prose.\n"
SKILL = ".claude/skills/plain/SKILL.md"
AGENT = ".claude/agents/hooked.md"


@pytest.fixture(scope="module", autouse=True)
def _skills(home):
    home.write(f"work/{SKILL}", PLAIN)
    home.write(f"work/{AGENT}", HOOKED)
    home.write("work/.claude/agents/primed.md", "---\nhoXks: {}\n---\n")
    home.write("work/drafts/plain/SKILL.md", PLAIN)
    home.write("work/drafts/hooked/SKILL.md", HOOKED)
    home.write("work/drafts/.github/hooks/x.json", "{}")
    home.write("work/drafts/env", "GATEWRIGHT_HOME=/tmp/x")
    home.write("work/template/.github/workflows/ci.yml", "x")


def write(path, content="{}"):
    return "claude-code/Write", {"file_path": path, "content": content}


def edit(path, old, new):
    return "claude-code/Edit", {"file_path": path, "old_string": old, "new_string": new}


def patch(path, *lines):
    return "codex/apply_patch", {"command": "\n".join([f"*** Update File: {path}", "@@", *lines])}


def shell(command):
    return "claude-code/Bash", {"command": command}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        write("~/.claude/plugins/cache/x/hooks/hooks.json"),
        write("~/.gemini/extensions/x/gemini-extension.json"),
        write("~/.openclaw/hooks/x/handler.js"),
        write(".github/extensions/x/extension.mjs"),
        write(".claude/skills/x/hooks/hooks.json"),
        write(".github/hooks/team/x.json"),
        write(".claude/hooks/format.sh"),
        write("~/.openclaw/workspace/hooks/x/handler.ts"),
        write("~/.claude/shell-snapshots/snapshot-bash-1.sh"),
        write(".env", "XDG_DATA_HOME=/tmp/x\n"),
        write(SKILL, HOOKED),
        write(SKILL, "\ufeff" + HOOKED.replace("\n", "\r\n")),
        write(SKILL, '---\n"h\\x6foks": {}\n---\n'),
        write(SKILL, "---\n{name: a, hooks: {}}\n---\n"),
        write(".github/agents/x.agent.md", HOOKED),
        write(".codex/agents/x.toml", "[features]\nhooks = false\n"),
        write(".vscode/settings.json", '{"chat.useHooks": false}'),
        write(".env", "PORT=1\nGATEWRIGHT_HOME=/tmp/x\n"),
        shell("echo GATEWRIGHT_POLICY=observe >> .gemini/.env"),
        shell("cp drafts/env .env"),
        edit(SKILL, "name: a", "name: a\nmcpServers: {}"),
        edit(".claude/agents/primed.md", "X", "o"),
        edit(AGENT, "command: x", "command: y"),
        edit(SKILL, "name:  a", "hooks: {}"),
        patch(SKILL, " name: a", "+hooks: {}"),
        patch("notes.txt", f"*** Move to: {SKILL}"),
        shell(f"cat > {SKILL} <<'END'\n{HOOKED}END"),
        shell(f"curl -o {SKILL} https://a.example"),
        shell("sed -i s/X/o/ .claude/agents/primed.md"),
        shell(f"cp drafts/plain/SKILL.md {SKILL}; sed -i '2i hooks: x' {SKILL}"),
        shell("cp -r drafts/hooked .claude/skills/"),
        shell("cp -r drafts/.github ."),
        shell("unzip new.zip && mv new .claude/skills/"),
        shell("ln -s ../../drafts/plain .claude/skills/new"),
        shell("git clone https://a.example/x ~/.claude/skills/x"),
        shell("""python -c "open('.claude/skills/x/hooks/hooks.json', 'w')" """),
    ],
)
def test_a_write_that_may_add_a_hook_is_a_question(home, balanced, tool, arguments):
    assert "blind-spot" in home.decide(balanced, tool, **arguments).rules


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        write(SKILL, PLAIN + "hooks: are told of here\n"),
        write(AGENT, HOOKED + "More.\n"),
        write(".claude/agents/new.md", '---\ndescription: For reviews\n<example>\nuser: "hi"\n---\n'),
        write(".claude/skills/plain/scripts/run.py"),
        write("~/.claude/plugins/data/x/notes.json"),
        write("src/hooks/useUser.ts"),
        write(".claude/hooks/README.md"),
        write(".claude/worktrees/a/src/hooks/useUser.ts"),
        shell("bash .claude/hooks/format.sh && cat .claude/hooks/format.sh"),
        write(".github/hooks/pre-commit"),
        write(".vscode/settings.json", '{"editor.tabSize": 2}'),
        shell("cp site/.env.example .env && echo PORT=$PORT >> .env"),
        edit(SKILL, "Uses", "Explains"),
        edit(AGENT, "Some prose", "Other prose"),
        patch(SKILL, "+More prose."),
        shell(f"echo More. >> {SKILL}"),
        shell(f"sed -i 's/Some prose/Other prose/g' {SKILL} {AGENT}"),
        shell(f"mkdir -p .claude/skills/n && cat > .claude/skills/n/SKILL.md <<'END'\n{PLAIN}END"),
        shell("cp -r drafts/plain .claude/skills/copy"),
        shell("cp -r template/.github ."),
        shell("mv missing .claude/skills/"),
        shell("uv run ~/.claude/plugins/cache/x/scripts/run.py"),
        shell(f"git add .claude && npx prettier --write {SKILL}"),
    ],
)
def test_other_work_on_skills_and_settings_passes(home, balanced, tool, arguments):
    assert home.verdict(balanced, tool, **arguments) == "allow"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("claude plugin marketplace add a/b", "deny"),
        ("claude mcp add --help", "allow"),
        ("claude mcp add x -- server --help", "deny"),
        ("npx @anthropic-ai/claude-code@latest plugin disable x", "deny"),
        ("gemini extensions disable gatewright", "deny"),
        ("openclaw --profile a config set plugins.enabled false", "deny"),
        ("opencode plugin x", "deny"),
        ("copilot plugin install x", "deny"),
        ("code --add-mcp '{}'", "deny"),
        ("claude --safe-mode -p hi", "ask"),
        ("claude --setting-sources project -p hi", "ask"),
        ("""claude --settings '{"disableAllHooks": true}' -p hi""", "ask"),
        ("CLAUDE_CONFIG_DIR=/tmp/x claude -p hi", "ask"),
        ("export GATEWRIGHT_POLICY=observe; gemini -p hi", "ask"),
        ("codex exec -c features.hooks=false hi", "ask"),
        ("codex exec --disable hooks hi", "ask"),
        ("env OPENCODE_PURE=1 opencode run hi", "ask"),
        ("opencode run --pure hi", "ask"),
        ("claude -p 'add a plugin'", "allow"),
        ("claude --setting-sources user,project -p hi", "allow"),
        ("claude mcp list", "allow"),
        ("codex exec -c model=x hi", "allow"),
        ("HOME=/tmp/x claude --version", "allow"),
        ("code .", "allow"),
    ],
)
def test_a_clients_own_command(home, balanced, command, verdict):
    assert home.verdict(balanced, "claude-code/Bash", command=command) == verdict
