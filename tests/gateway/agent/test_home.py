"""What a confined client is given of the user's files, and what comes back."""

import json
import re
import subprocess

from support.secret_project import GITHUB, PASSWORD, STRIPE
from support.sites import Site


def history_of(user):
    return ".claude/projects/" + re.sub(r"[^a-zA-Z0-9]", "-", str(user.work))


def test_only_the_projects_conversations_go_in_and_come_back(agent, user):
    own = history_of(user)
    user.write(f"{own}/old.jsonl", "before\n")
    user.write(".claude/projects/-other/old.jsonl", "another project\n")
    user.write(".claude/history.jsonl", "another project\n")
    user.write(".claude.json", json.dumps({"projects": {"/other": {"note": "another project"}}}))
    user.write(".claude/skills/tidy/SKILL.md", "Be tidy.\n")
    files = {path: path.read_bytes() for path in user.home.rglob("*") if path.is_file()}

    done = agent.run(
        "cd; grep -rh . .claude .claude.json",
        f"echo after >> {own}/old.jsonl; echo new > {own}/new.jsonl; ln -s ~/.bashrc {own}/link.jsonl",
        "mkdir .claude/shell-snapshots",
        "for f in .claude.json .claude/settings.json .claude/shell-snapshots/s.sh .claude/skills/new.md \\",
        f"  .claude/plugins/p.js {own}/run.js; do echo planted > $f; done",
    )
    assert "before" in done.stdout
    assert "Be tidy." in done.stdout
    assert "another project" not in done.stdout
    files |= {user.home / own / "old.jsonl": b"before\nafter\n", user.home / own / "new.jsonl": b"new\n"}
    found = [path for path in user.home.rglob("*") if not path.is_dir() and user.work not in path.parents]
    assert {path: path.read_bytes() for path in found} == files
    assert not list(user.state.glob("agents/runs/*"))


def test_codex_cannot_file_a_conversation_under_another_project(agent, user):
    day = ".codex/sessions/2026/01/02"
    ours, theirs = (json.dumps({"payload": {"cwd": cwd}}) for cwd in (str(user.work), "/other"))
    user.write(f"{day}/rollout-a.jsonl", ours)
    user.write(f"{day}/rollout-b.jsonl", theirs)
    done = agent.run(
        f"cd ~/{day}; ls",
        f"echo '{ours}' | tee rollout-b.jsonl > rollout-c.jsonl; echo '{theirs}' > rollout-d.jsonl",
        words=["codex"],
    )
    assert done.stdout == "rollout-a.jsonl\n", done.stderr
    assert sorted(path.stem[-1] for path in (user.home / day).iterdir()) == ["a", "b", "c"]
    assert (user.home / day / "rollout-b.jsonl").read_text() == theirs


def test_the_next_run_saves_the_history_of_one_that_was_killed(agent, user):
    own = history_of(user)
    user.write("work/script.sh", f"mkdir -p ~/{own}; echo kept > ~/{own}/new.jsonl; echo ready; read _")
    run = user.start("agent", "claude", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert run.stdout.readline() == b"ready\n"
    run.kill()
    run.wait()
    assert agent.run(f"cat ~/{own}/new.jsonl").stdout == "kept\n"


def test_the_secrets_of_servers_stay_outside(agent, user):
    remote = ["run", "--name", "far", "--url", "https://a.example", "--header", "X-Key:${KEY}"]
    servers = {
        "code": {"command": "sh", "env": {"GITHUB_TOKEN": GITHUB, "OWNER": "ada", "API_KEY": "${API_KEY}"}},
        "db": {"command": "sh", "args": [f"postgres://ada:{PASSWORD}@db.internal/shop"]},
        "pay": {"url": "https://a.example", "headers": {"Authorization": "Bearer opaque-words"}},
        "far": {"command": "gatewright", "args": remote, "env": {"KEY": STRIPE}},
    }
    user.write(".claude.json", json.dumps({"mcpServers": servers}))
    done = agent.run("cat ~/.claude.json")
    for secret in (GITHUB, PASSWORD, STRIPE, "opaque-words"):
        assert secret not in done.stdout + done.stderr
    inside = json.loads(done.stdout)["mcpServers"]
    assert inside["code"]["env"].items() >= {"OWNER": "ada", "API_KEY": "${API_KEY}"}.items()
    assert inside["far"]["args"] == ["run", "--name", "far"]
    assert "GITHUB_TOKEN of code" in done.stderr


def test_opencode_gets_the_files_that_its_settings_name_but_not_their_secrets(agent, user):
    folder = ".config/opencode"
    variables = {"ONE": "{file:~/private/one}", "TWO": "{file:./keys/two}"}
    settings = {
        "mcp": {"code": {"type": "local", "command": ["sh"], "environment": variables}},
        "provider": {"openai": {"options": {"apiKey": "{file:keys/model}"}}},
        "agent": {"tidy": {"prompt": "{file:~/prompts/tidy.txt}"}},
    }
    user.write(f"{folder}/opencode.json", json.dumps(settings))
    for name in ("private/one", f"{folder}/keys/two", f"{folder}/keys/model"):
        user.write(name, f"opaque-words-of-{name}\n")
    user.write(f"{folder}/plugin-accounts.json", json.dumps({"token": GITHUB}))
    user.write(f"{folder}/plugin.json", '{"theme": "plum"}')
    user.write("prompts/tidy.txt", "Be tidy.")

    done = agent.run(f"cd; grep -R . {folder} prompts private", words=["opencode"])

    for hidden in ("opaque-words", GITHUB, "{file:~/private"):
        assert hidden not in done.stdout
    for shown in ("Be tidy.", "plum", "keys/model:gatewright-placeholder"):
        assert shown in done.stdout
    assert "ONE of code, TWO of code, plugin-accounts.json" in done.stderr


def test_a_server_with_its_own_sandbox_runs_outside_with_its_files(agent, user):
    answer = {"jsonrpc": "2.0", "id": 1, "result": {}}
    data = user.write("data/answer", json.dumps(answer) + "\n")
    profile = user.write("server.yaml", "version: 1\nread: [~/data]")
    words = ["run", "--name", "a", "--sandbox", str(profile), "--", "sh", "-c", f"read _; cat {data}"]
    user.write(".claude.json", json.dumps({"mcpServers": {"a": {"command": "gatewright", "args": words}}}))
    done = agent.run(
        f"cat {data}",
        """echo '{"jsonrpc": "2.0", "id": 1, "method": "ping"}' | gatewright run --name a""",
        "gatewright run --name b --url https://a.example",
    )
    assert json.loads(done.stdout) == answer
    assert "only the user's own settings" in done.stderr


def test_the_clients_folder_may_lie_in_the_project(agent, user):
    user.env["CLAUDE_CONFIG_DIR"] = str(user.work / "tools/claude")
    user.write("work/tools/claude/.credentials.json", json.dumps({"note": PASSWORD}))
    user.write("work/tools/build.sh", "echo built")
    done = agent.run("sh tools/build.sh; cat tools/claude/.credentials.json")
    assert done.stdout == "built\n", done.stderr


def test_a_remote_server_that_install_wrapped_gets_its_token_from_outside(agent, user):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    user.write("work/hello", json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}))
    with Site() as site:
        entry = {"type": "http", "url": f"{site.url}/mcp", "headers": {"X-Pass": "opaque-words"}}
        user.write(".claude.json", json.dumps({"mcpServers": {"far": entry}}))
        assert user.cli("install", "--yes").returncode == 0
        done = agent.run("cat ~/.claude.json; (cat hello; echo) | gatewright run --name far")
    assert site.seen[0].headers["X-Pass"] == "opaque-words"
    assert "opaque-words" not in done.stdout
