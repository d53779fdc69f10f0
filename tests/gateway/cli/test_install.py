import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from gatewright.gateway.install.clients import known_clients
from gatewright.gateway.install.clients.known_clients import CLIENTS, locations
from gatewright.gateway.install.clients.servers import read_servers
from gatewright.policies import Call, Policy, Session
from support.clients import (
    CODEX,
    CURSOR,
    KEY,
    NOTES,
    furnish,
    install,
    listing,
    snapshot,
    uninstall,
    value_of,
)

GOLDEN = Path(__file__).with_name("original-v1.json")


def test_every_client_is_protected_and_given_back(user):
    furnish(user)
    before = snapshot(user.home)

    report = install(user)
    installed = snapshot(user.home)

    assert "16 of 16 servers protected" in report
    assert report.count("built-in tools: protected") == 6
    assert KEY not in report
    assert "---" not in install(user)
    assert snapshot(user.home) == installed
    assert {path.stat().st_mode & 0o077 for path in [user.state, *user.state.rglob("*")]} == {0}
    uninstall(user)
    assert snapshot(user.home) == before
    assert not list(user.state.glob("installs/*"))


def test_a_wrapped_entry_means_the_same_server_and_has_no_key_in_its_arguments(user, monkeypatch):
    monkeypatch.setenv("TOKEN", "t0")
    monkeypatch.setenv("REGION", "eu")
    paths = furnish(user)

    def servers():
        found = [server for path in paths for server in read_servers(path).values()]
        return [(each.url, each.headers) if hasattr(each, "url") else each.command for each in found]

    before = servers()
    install(user)

    assert servers() == before
    web = value_of(user.home / ".codex/config.toml")["mcp_servers"]["web"]
    assert (sorted(web["env_vars"]), web["env"]["GATEWRIGHT_HOME"]) == (["REGION", "TOKEN"], str(user.state))
    arguments = value_of(user.home / ".cursor/mcp.json")["mcpServers"]["web"]["args"]
    assert arguments[-2:] == ["--header", "X-Team:${GATEWRIGHT_HEADER_1}"]


def test_uninstall_needs_no_record(user):
    paths = furnish(user)
    before = {path: value_of(path) for path in paths}
    install(user)
    shutil.rmtree(user.state)

    uninstall(user)

    assert {path: value_of(path) for path in user.home.rglob("*") if path.is_file()} == before


def test_what_was_added_since_is_kept(user):
    path = user.write(".cursor/mcp.json", CURSOR)
    install(user)
    hooks = user.home / ".cursor/hooks.json"
    hooks.write_text(hooks.read_text().replace('"preToolUse": [', '"preToolUse": [{"command": "lint"},'))
    addition = ('"mcpServers": {\n', '"mcpServers": {\n\t\t"new": {"command": "x"},\n')
    path.write_text(path.read_text().replace(*addition))
    assert "3 of 3 servers" in install(user)

    uninstall(user)

    expected = user.write("expected.json", CURSOR.replace(*addition))
    assert value_of(path) == value_of(expected)
    assert path.read_text().splitlines()[:5] == expected.read_text().splitlines()[:5]
    assert value_of(hooks) == {"version": 1, "hooks": {"preToolUse": [{"command": "lint"}]}}


def test_a_moved_gatewright_is_repaired(user):
    furnish(user)
    install(user)
    installed, program = snapshot(user.home), value_of(user.home / "other/.mcp.json")["mcpServers"]["notes"]
    for path in filter(Path.is_file, installed):
        path.write_text(path.read_text().replace(program["command"], "/gone/gatewright"))

    assert user.cli("doctor").stdout.count("/gone/gatewright, which is missing") == 16 + 6
    install(user)

    assert snapshot(user.home) == installed


@pytest.mark.parametrize(("flags", "status"), [(["--dry-run", "--yes"], 0), ([], 2)])
def test_nothing_is_changed_without_a_yes(user, flags, status):
    user.write(".cursor/mcp.json", CURSOR)
    before = snapshot(user.root)
    done = user.cli("install", *flags)
    assert (done.returncode, snapshot(user.root)) == (status, before)
    assert '"run", "--name", "notes", "--", "npx"' in done.stdout
    assert "nothing was changed" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("answer", "meanwhile", "status"),
    [(b"n\n", {}, 1), (b"y\n", {"starts": 2}, 0), (b"y\n", {"mcpServers": {"other": NOTES}}, 1)],
)
def test_the_client_may_rewrite_its_file_while_the_person_reads(user, answer, meanwhile, status):
    path = user.write(".claude.json", listing(notes=NOTES))
    keyboard, terminal = pty.openpty()
    process = user.start("install", stdin=terminal, stdout=subprocess.PIPE)
    shown = b""
    while b"[y/N]" not in shown:
        shown += (chunk := process.stdout.read1())
        assert chunk, user.stderr()
    path.write_text(rewritten := json.dumps(value_of(path) | meanwhile))
    os.write(keyboard, answer)

    assert process.wait() == status
    assert (path.read_text() == rewritten) == bool(status)
    uninstall(user)
    assert path.read_text() == rewritten
    os.close(keyboard)
    os.close(terminal)


def test_mode_owner_links_and_encoding_are_kept(user):
    real = user.write("dotfiles/codex.toml", "")
    real.write_bytes(CODEX.replace("\n", "\r\n").encode("utf-16"))
    real.chmod(0o640)
    if os.getuid() == 0:
        os.chown(real, 1234, 1234)
    (user.home / ".codex").mkdir()
    (link := user.home / ".codex/config.toml").symlink_to(real)
    before = real.stat()

    install(user)

    after, text = real.stat(), real.read_bytes().decode("utf-16")
    assert link.is_symlink()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert "gatewright" in text
    assert text.count("\n") == text.count("\r\n")
    assert all(comment in text for comment in ("# mine", "# keep", "# pinned", "# no prompt"))


def test_a_bad_file_is_reported_and_does_not_stop_the_rest(user):
    broken = user.write(".claude.json", '{\n"mcpServers": {,}')
    locked = user.write(".codex/config.toml", CODEX)
    locked.chmod(0o444)
    user.write(".gemini/settings.json", "")
    user.write(".cursor/mcp.json", CURSOR)
    user.write("work/.vscode/mcp.json", '{"servers": [1]}')
    os.mkfifo(user.work / ".mcp.json")

    report = install(user, status=1)

    for words in ("line 2: expected a key", "read-only", "was empty", "not a file", "should be an object"):
        assert words in report
    assert "2 of 4 servers protected" in report
    assert (broken.read_text(), locked.read_text()) == ('{\n"mcpServers": {,}', CODEX)


def test_what_cannot_be_wrapped_faithfully_is_left_with_its_reason(user):
    servers = {
        "login": {"url": "https://a.test", "oauth": {"clientId": "c"}},
        "socket": {"url": "unix:///tmp/a.sock"},
        "boxed": {"command": "x", "sandboxEnabled": True},
        "off": {"command": "x", "disabled": True},
        "by hand": {"command": "env", "args": ["gatewright", "run", "--", "x"]},
    }
    path = user.write("work/.vscode/mcp.json", text := listing("servers", **servers))
    report = install(user)
    uninstall(user)
    assert "mcp.json): NOT protected: only VS Code can apply its `oauth` setting" in report
    assert "1 of 4 servers protected" in report
    assert path.read_text() == text


def test_a_file_in_a_repository_gets_a_warning_and_is_restored_from_anywhere(user):
    (user.work / ".git").mkdir()
    path = user.write("work/.mcp.json", text := listing(notes=NOTES))
    user.work = user.write("work/src/a.txt", "").parent
    assert "do not commit it" in install(user)
    user.work = user.root
    uninstall(user)
    assert path.read_text() == text


def test_the_diff_hides_secrets_and_spells_out_control_characters(user):
    arguments = [
        "--password",
        "hunter2hunter",
        "--api-key=Zq8vN2xL0pR7sT4w",
        "pg://ada:opensesame@db/a",
        "\x9b",
    ]
    entry = {"command": "x", "args": arguments, "env": {"PIN": "4711", "A": 'line"one\nline two'}}
    user.write(".cursor/mcp.json", json.dumps({"mcpServers": {"a\x1b[2J": entry}}, ensure_ascii=False))
    shown = user.cli("install", "--dry-run").stdout
    assert '"--password", "[secret]"' in shown
    assert not [
        word for word in ("hunter2", "Zq8v", "sesame", "4711", "line two", "\x1b", "\x9b") if word in shown
    ]


def test_a_key_in_a_url_reaches_neither_the_arguments_nor_the_diff(user):
    urls = [
        "https://a.test/mcp/SESAME/sse",
        "https://a.test/mcp?SESAME",
        "https://a.test/mcp#SESAME",
        "https://SESAME:x@a.test/mcp",
        "https://ada:it's(SESAME)@a.test",
        "https://ada:open SESAME@a.test/mcp",
        "${BASE}/SESAME/mcp",
        "https://a.test/mcp;key=SESAME",
        "https://x81k2SESAME90.a.test/mcp",
    ]
    servers = {f"web{number}": {"url": url} for number, url in enumerate(urls)}
    bridge = {
        "command": "npx",
        "args": ["mcp-remote", "https://b.test/SESAME", "--header", "X-Team: SESAME2"],
    }
    path = user.write(".cursor/mcp.json", listing(**servers, bridge=bridge).replace("/", "\\/"))

    assert "SESAME" not in install(user)

    *wrapped, _ = value_of(path)["mcpServers"].values()
    assert {entry["args"][-1] for entry in wrapped} == {"${GATEWRIGHT_REMOTE_URL}"}
    assert [entry["env"]["GATEWRIGHT_REMOTE_URL"] for entry in wrapped] == urls
    assert "SESAME" not in uninstall(user)


def test_a_url_that_the_first_release_left_in_the_arguments_is_moved(user):
    path = user.write(".cursor/mcp.json", listing(web={"url": "https://a.test/mcp"}))
    install(user)
    path.write_text(path.read_text().replace("/mcp", "/SESAME/mcp"))

    assert "SESAME" not in install(user)

    assert "SESAME" not in str(value_of(path)["mcpServers"]["web"]["args"])
    uninstall(user)
    assert value_of(path)["mcpServers"] == {"web": {"url": "https://a.test/SESAME/mcp"}}


def test_a_record_from_version_one_is_still_understood(user):
    path = user.write(".codeium/windsurf/mcp_config.json", listing(notes=NOTES))
    install(user)
    [record] = user.state.glob("installs/*")
    golden = json.loads(GOLDEN.read_text())
    assert json.loads(record.read_text()).keys() >= golden.keys()
    record.write_text(json.dumps(golden | {"path": str(path)}))
    path.write_text('{"installed": true}')

    uninstall(user)

    assert path.read_text() == '{"original": true}'


def test_the_agent_may_not_write_any_file_that_install_edits(user, monkeypatch):
    user.env |= {variable: str(user.root / variable) for variable, _ in known_clients._FOLDERS.values()}
    for name, value in user.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(user.work)
    patterns = [path for client in CLIENTS.values() for path in (*client.files, client.hook_file) if path]
    paths = {path for pattern in patterns for path in locations(pattern.replace("*", "5e1"))}
    paths |= {user.work / name for client in CLIENTS.values() for name in client.project_files}
    policy = Policy(str(user.policy("default: allow\ntools: {put: {effects: {write: $.path}}}")), user.state)

    def rules(path):
        call = Call("tools/call", "files", "put", {"path": str(path)})
        return policy.decide(policy.reduce(call), Session("ada")).rules

    assert len(paths) > len(patterns)
    assert [path for path in paths if "gatewright/client-settings" not in rules(path)] == []
    assert "gatewright/client-settings" not in rules(user.work / "notes.json")
