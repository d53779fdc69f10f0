import fcntl
import json
import shutil
import socket
import sqlite3
from contextlib import closing

from gatewright.gateway.install.doctor import CHECKS
from support import rpc
from support.clients import CURSOR, listing, snapshot


def doctor(user):
    before = snapshot(user.root)
    done = user.cli("doctor", "--json")
    notes = [json.loads(line) for line in done.stdout.splitlines()]
    faults = [note for note in notes if note["status"] == "fault"]
    assert snapshot(user.root) == before
    assert done.returncode == bool(faults)
    assert all(note["fix"] for note in faults)
    return notes, {note["check"]: note["detail"] for note in faults}


def use_the_gateway(user):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "a", "arguments": {}}}
    user.cli("run", "--", "cat", input=rpc.frame(call).decode() + "\n")
    assert user.receipts("decision")


def test_a_fresh_machine_has_no_fault(user):
    notes, faults = doctor(user)
    assert faults == {}
    assert {"policy", "keys", "log", "state", "detector", "sandbox", "hooks", "servers"} <= {
        note["check"] for note in notes
    }


def test_each_broken_part_is_a_fault(user):
    use_the_gateway(user)
    assert doctor(user)[1] == {}
    [segment] = user.state.glob("receipts/*.jsonl")
    segment.write_text(segment.read_text().replace('"tool":"a"', '"tool":"b"'))
    (user.state / "keys/signing.key").chmod(0o644)
    for path in user.state.glob("state.db*"):
        path.unlink()
    (user.state / "state.db").write_text("not a database, though long enough to look like one")
    (user.state / "policy.yaml").write_text("version: 1\nrulez: []\n")
    user.state.chmod(0o777)
    user.env["GATEWRIGHT_CLASSIFIER"] = str(user.work)

    _, faults = doctor(user)

    assert faults.keys() == {"home", "policy", "keys", "log", "state", "detector"}
    assert "rulez" in faults["policy"]


def test_unprotected_clients_are_faults_until_install(user):
    user.write(".cursor/mcp.json", CURSOR)
    assert doctor(user)[1].keys() == {"hooks", "servers"}
    user.cli("install", "--yes")
    assert doctor(user)[1] == {}

    user.write(".claude/settings.json", '{"disableAllHooks": true}')
    user.write(".claude.json", listing(web={"url": "wss://web.test"}))
    user.cli("install", "--yes")
    _, faults = doctor(user)
    assert "switched off" in faults["hooks"]
    assert "not http" in faults["servers"]


def test_install_lists_the_steps_that_doctor_waits_for(user):
    user.env["PATH"] = str(user.home / "bin")
    user.write(".claude.json", listing(notes={"command": "notes"}))
    user.write(".config/goose/config.yaml", "")
    switch = user.write("work/.claude/settings.json", '{"disableAllHooks": true}')

    report = user.cli("install", "--yes").stdout

    assert "0 of 2 agents and 1 of 1 server protected." in report
    assert "Goose\n  NOT protected" in report
    [fix] = [note["fix"] for note in doctor(user)[0] if note["status"] == "fault"]
    assert f"Left to do:\n  1. {fix}\n" in report
    switch.unlink()
    assert "Claude Code: the hook is on, and has not been heard from yet" in user.cli("doctor").stdout
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "1",
        "cwd": str(user.work),
        "prompt": "Hello",
    }
    user.env["GATEWRIGHT_RESIDENT"] = "0"
    user.cli("hook", "claude-code", input=json.dumps(event))
    assert "Claude Code: the hook is on, and was last heard from on 2" in user.cli("doctor").stdout


def test_each_sandbox_back_end_is_only_information(user):
    user.env["PATH"] = str(user.home / "bin")
    notes, faults = doctor(user)
    assert faults == {}
    assert any(note["detail"].startswith("the container back end is not available: ") for note in notes)


def test_a_log_from_before_a_rotation_is_a_fault_until_it_is_recovered(user):
    use_the_gateway(user)
    backup = shutil.copytree(user.state / "receipts", user.root / "backup")
    user.cli("audit", "rotate")
    shutil.rmtree(user.state / "receipts")
    backup.rename(user.state / "receipts")

    notes, faults = doctor(user)

    assert faults.keys() == {"log"}
    assert any("every call is refused" in note["detail"] for note in notes)
    assert user.cli("audit", "recover", "--yes").returncode == 0
    use_the_gateway(user)
    assert doctor(user)[1] == {}


def test_what_refuses_every_call_is_a_fault(user, monkeypatch):
    use_the_gateway(user)
    user.cli("session", "halt", "--all")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    monkeypatch.setenv("GATEWRIGHT_FSYNC", "perhaps")
    monkeypatch.setattr("gatewright.audit.log.LOCK_WAIT_SECONDS", 0.05)
    monkeypatch.setattr("gatewright.gateway.install.doctor.state.LOCK_WAIT_SECONDS", 0.05)

    def faults(check):
        return " ".join(note.detail for note in CHECKS[check]() if note.status == "fault")

    assert "halted" in faults("state")
    assert "perhaps" in faults("settings")
    monkeypatch.setenv("GATEWRIGHT_KEY_FILE", str(user.write("fleet.key", "k" * 40)))
    assert "another digest key" in faults("settings")
    [segment] = user.state.glob("receipts/*.jsonl")
    with segment.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "locked" in faults("log")
    assert not faults("log")
    with closing(sqlite3.connect(user.state / "state.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "locked" in faults("state")


def test_a_policy_that_gives_no_verdict_is_a_fault(user):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{closed.getsockname()[1]}"
        user.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (user.state / "policy.yaml").write_text(f"version: 1\ndefault: allow\nrego: [{{url: '{server}'}}]")
        user.env["GATEWRIGHT_MAX_FRAME_BYTES"] = "lots"
        faults = doctor(user)[1]
    assert "gives no verdict" in faults["policy"]
    assert "lots" in faults["settings"]


def test_the_policy_that_an_entry_names_is_tried(user):
    def wrapped(*flags):
        return {"command": "gatewright", "args": ["run", *flags, "--", "cat"]}

    gone = str(user.home / "gone.yaml")
    servers = {"lost": wrapped("--policy", gone), "watched": wrapped("--policy=observe")}
    user.write(".cursor/mcp.json", json.dumps({"mcpServers": servers}))
    settings = user.write(".claude/settings.json", "{}")
    user.cli("install", "--yes")
    settings.write_text(settings.read_text().replace("hook claude-code", f"hook claude-code --policy {gone}"))
    (user.state / "policy.yaml").write_text("version: 1\nextends: observe")

    notes, faults = doctor(user)

    assert "lost: NOT protected: its policy gives no verdict" in faults["servers"]
    assert "gone.yaml" in faults["hooks"]
    assert {note["check"] for note in notes if "only observes" in note["detail"]} == {"policy", "servers"}
