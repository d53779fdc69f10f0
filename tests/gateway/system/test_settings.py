"""Settings by flag, variable and file, and the logs that they can turn to JSON."""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.cli import serve
from gatewright.gateway.system import settings
from gatewright.gateway.system.settings.file import GENERAL, SERVE, check_spelling
from support import rpc
from support.serving import PUPPET, Serving
from support.wire import PATIENCE, wait_until

ROOT = Path(__file__).parents[3]
SAMPLE = """version: 1
fsync: true  # é
key_file: keys/key
serve:
  policy: strict
  allow_host: [a.example, b.example]
"""
OWN = {
    "GATEWRIGHT_DATABASE_URL": "postgresql://u:p@db/x",
    "GATEWRIGHT_DATABASE_URL_FILE": "/run/url",
    "GATEWRIGHT_KEY_FILE": "/run/key",
    "GATEWRIGHT_APPROVAL_WEBHOOK": "https://chat.example/hook",
    "GATEWRIGHT_CHECKPOINT_TO": "https://kept.example",
    "GATEWRIGHT_SETTINGS": "/etc/settings.yaml",
    "OTEL_EXPORTER_OTLP_HEADERS": "key=1",
    "OTEL_EXPORTER_OTLP_LOGS_HEADERS": "key=1",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "https://u:p@collector.example",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(content, **variables):
        (file := tmp_path / "s.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        monkeypatch.setattr(os, "environ", {"GATEWRIGHT_SETTINGS": str(file), **variables})
        monkeypatch.setattr(settings, "_origins", {})
        settings.load()
        return {name: value for name, value in os.environ.items() if name != "GATEWRIGHT_SETTINGS"}

    return load


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.replace("\n", "\r\n").encode("utf-16"),
        SAMPLE.replace("key_file", "GATEWRIGHT_KEY_FILE").replace("allow_host", "Allow-Host") + "replica:\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, tmp_path, content):
    assert load(content) == {
        "GATEWRIGHT_FSYNC": "true",
        "GATEWRIGHT_KEY_FILE": str(tmp_path / "keys/key"),
        "GATEWRIGHT_SERVE_POLICY": "strict",
        "GATEWRIGHT_SERVE_ALLOW_HOST": "a.example,b.example",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("fsync: 1\ndatabse_url: x", "s.yaml:2: unknown setting 'databse_url'. Did you mean 'database_url'"),
        ("listen: ':1'", "under `serve:`"),
        ("serve: {drain-timout: 1}", "Did you mean 'drain_timeout'"),
        ("log_format: json\nLog-Format: text", "given twice"),
        ("GATEWRIGHT_DATABASE_URL=postgresql://u:hunter2@db", "settings are YAML"),
        ("database_url=postgresql://u:hunter2: x", "not a setting's name"),
        ("database_url: ${URL}", "Set GATEWRIGHT_DATABASE_URL instead"),
        ("home: $HOME/state", "Set GATEWRIGHT_HOME instead"),
        ("database_url: $URL", "Set GATEWRIGHT_DATABASE_URL instead"),
        ("version: 2", "Upgrade"),
    ],
)
def test_a_mistake_is_named_and_no_value_is_shown(load, content, message):
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        load(content)
    assert "hunter2" not in str(raised.value)


def test_a_faulty_value_is_traced_to_its_line(load):
    load("\nmax_frame_bytes: lots")
    with pytest.raises(UsageError, match=r"s\.yaml:2: max_frame_bytes must be a whole number"):
        settings.number("GATEWRIGHT_MAX_FRAME_BYTES", 1)


def test_a_variable_beats_the_file_in_either_of_its_forms(load):
    variables = {"GATEWRIGHT_DATABASE_URL_FILE": "/run/url"}
    assert load("database_url: postgresql://db", **variables) == variables


def test_no_file_is_taken_from_the_working_directory(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="full path"):
        load(SAMPLE, GATEWRIGHT_SETTINGS="s.yaml")


def test_a_misspelt_variable_is_caught_and_those_of_kubernetes_are_not():
    added = ("PORT", "SERVICE_HOST", "SERVICE_PORT", "DATABASE_PORT", "PORT_8484_TCP", "HOME")
    check_spelling({f"GATEWRIGHT_{name}": "" for name in added})
    for wrong, right in {"DATABSE_URL": "DATABASE_URL", "LISTEN": "SERVE_LISTEN"}.items():
        with pytest.raises(UsageError, match=f"Did you mean GATEWRIGHT_{right}"):
            check_spelling({f"GATEWRIGHT_{wrong}": ""})


def test_the_file_and_the_docs_know_every_flag_and_setting():
    serve.configure(parser := argparse.ArgumentParser())
    assert {flag.dest for flag in parser._actions} - {"help"} == set(SERVE)
    page = (ROOT / "docs/operations.md").read_text()
    assert [key for key in (*GENERAL, *SERVE) if f"`{key}`" not in page] == []
    source = "".join(path.read_text() for path in ROOT.glob("gateway/**/*.py"))
    names = {name.lower() for name in re.findall(r'"GATEWRIGHT_([A-Z_]*[A-Z])"', source)}
    known = {*GENERAL, *(f"serve_{key}" for key in SERVE)}
    assert names - known == {"settings", "remote_url", "serve_tally_fd"}


def test_the_gateways_secrets_are_not_inherited(monkeypatch):
    others = {"GITHUB_TOKEN": "theirs", "OTEL_EXPORTER_OTLP_ENDPOINT": "https://collector.example"}
    monkeypatch.setattr(os, "environ", OWN | others)
    assert settings.inheritable() == others
    os.environ["GATEWRIGHT_TELEMETRY"] = "0"
    assert "OTEL_EXPORTER_OTLP_HEADERS" in settings.inheritable()


def test_flag_beats_variable_beats_file_and_all_of_stderr_is_json(user):
    file = "log_format: json\nsession: file\nmax_frame_bytes: 2000\nserve: {max_sessions: 1, listen: 'no:1'}"
    user.env["GATEWRIGHT_SETTINGS"] = str(user.write("etc/s.yaml", file))
    user.env |= {"GATEWRIGHT_SESSION": "variable", "GATEWRIGHT_SERVE_MAX_SESSIONS": "2"}
    user.env["GATEWRIGHT_SERVE_LISTEN"] = "nor:1"
    serving = Serving(user)
    client, _ = serving.connect(), serving.connect()
    assert serving.stateless().post(rpc.call(1, "echo")).status == 503
    assert client.post(rpc.call(1, "echo", text="a" * 2000)).status == 413
    assert "error" in client.call("crash")
    with socket.create_connection(("127.0.0.1", serving.port), PATIENCE) as garbled:
        garbled.sendall(b"\0\0\r\n\r\n")
        garbled.recv(100)
    wait_until(lambda: "lost a server" in user.stderr())
    assert serving.stop() == 0
    assert user.receipts("decision")[0]["session"] == "variable"
    lines = [json.loads(line) for line in user.stderr().splitlines()]
    assert all(line.keys() >= {"event", "level", "timestamp"} for line in lines)
    assert [line["server"] for line in lines if line["event"] == "lost a server"] == ["puppet"]
    assert json.loads(user.cli("serve", "--config", "absent.json").stderr)["level"] == "error"


def test_libraries_prints_and_crashes_become_json_too():
    program = """
import logging, sys, warnings
from gatewright.gateway.system.diagnostics import stderr
stderr.capture()
logging.getLogger("uvicorn.error").error("broke\\nbadly", exc_info=ValueError("x"))
warnings.warn("old")
print("gatewright:", "printed", file=sys.stderr)
raise KeyError("ghp_" + "q8Zr2LmX0vTn5KdW7yHs3BcJ9uFa6PeG1oRi")
"""
    env = {"GATEWRIGHT_LOG_FORMAT": "json"}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    library, warning, printed, crash = map(json.loads, done.stderr.splitlines())
    assert (library["logger"], library["exception"]) == ("uvicorn.error", "ValueError: x\n")
    assert (warning["level"], printed["event"]) == ("warning", "printed")
    assert "KeyError" in crash["exception"]
    assert "q8Zr2LmX0vTn" not in done.stderr


def test_the_file_applies_to_run_and_hooks_and_is_out_of_the_agents_reach(user):
    file = user.write("work/s.yaml", "session: from-file\napproval_webhook: http://127.0.0.1:1/unused")
    user.env["GATEWRIGHT_SETTINGS"] = str(file)
    calls = [rpc.call(1, "write_file", path=str(file), content="")]
    calls += [rpc.call(2, "variable", name="GATEWRIGHT_APPROVAL_WEBHOOK")]
    command = ("run", "--policy", "observe", "--", PUPPET["command"], *PUPPET["args"])
    done = user.cli(*command, input="".join(json.dumps(call) + "\n" for call in calls))
    write, variable = map(json.loads, done.stdout.splitlines())
    assert rpc.decision(write)["rules"] == ["gatewright/home"]
    assert variable["result"]["content"] == rpc.text("False")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": str(user.work)}
    event["tool_input"] = {"file_path": "s.yaml", "content": ""}
    user.cli("hook", "claude-code", input=json.dumps(event))
    assert [(each["session"], each["verdict"]) for each in user.receipts("decision")[2:]] == [
        ("from-file", "deny")
    ]
    file.write_text("sesion: x")
    done = user.cli("hook", "claude-code", input=json.dumps(event))
    assert (done.returncode, "Did you mean 'session'" in done.stderr) == (2, True)


@pytest.mark.parametrize("form", ["text", "json"])
def test_long_lines_to_a_stderr_that_nobody_reads_stop_nothing(form):
    program = "from gatewright.gateway.system import diagnostics\n"
    program += "for _ in range(9): diagnostics.warn('long ' * 5000)"
    command, env = [sys.executable, "-c", program], {"GATEWRIGHT_LOG_FORMAT": form}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as process:
        assert process.wait(PATIENCE) == 0
        assert process.stderr.readline().count(b"long") == 5000


def test_with_stderr_closed_nothing_goes_to_stdout():
    program = "import os; from gatewright.gateway.system import diagnostics\n"
    program += "os.open(os.devnull, 1); diagnostics.warn('lost')"
    done = subprocess.run(["sh", "-c", '"$0" -c "$1" 2>&-', sys.executable, program], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_link_that_chooses_a_mounted_file_is_out_of_the_agents_reach(user):
    user.write("work/etc/v1/s.yaml", "session: from-file")
    (link := user.work / "etc/..data").symlink_to("v1")
    (file := user.work / "etc/s.yaml").symlink_to("..data/s.yaml")
    user.env["GATEWRIGHT_SETTINGS"] = str(file)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": str(user.work)}
    event["tool_input"] = {"command": f"ln -sfn /tmp/other {link}"}
    user.cli("hook", "claude-code", input=json.dumps(event))
    assert "gatewright/home" in user.receipts("decision")[0]["rules"]
