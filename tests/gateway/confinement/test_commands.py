"""`exec`, `run --sandbox` and `serve`, with real sandboxes."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from gatewright.errors import UsageError
from gatewright.gateway.confinement import jobs
from gatewright.gateway.links.confined import confined
from support import rpc
from support.programs import require
from support.serving import HELLO, PUPPET, Serving, bearer
from support.wire import PATIENCE, Peer, wait_until

SERVER = [sys.executable, "-I", "-S", "server.py"]
TIMED = "read: [work]\nlimits: {call_timeout: 1s}\n"


@pytest.fixture(autouse=True)
def _bubblewrap(user):
    require("bwrap")
    user.write("work/server.py", (Path(__file__).parents[2] / "support/slow_server.py").read_text())
    user.write("work/about.txt", "Gets it.")


def shell(user, profile, script, *flags, **options):
    return user.cli(
        "exec", *flags, "--sandbox", user.write("p.yaml", profile), "--", "sh", "-c", script, **options
    )


def are_gone(processes):
    return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes)


def test_by_default_a_command_has_its_streams_and_the_working_folder_only(user):
    user.write("diary.txt", "dear diary")
    user.env["UNLISTED"] = "unlisted"
    done = user.cli(
        "exec", "--", "sh", "-c", "tee out; cat ../diary.txt; printf $UNLISTED; exit 7", input="hi"
    )

    assert (done.returncode, done.stdout, (user.work / "out").read_text()) == (7, "hi", "hi")
    [receipt] = user.receipts("sandbox")
    assert (receipt["backend"], receipt["write"], receipt["network"]) == ("bubblewrap", [str(user.work)], [])


def test_the_default_never_hands_over_the_home(user):
    user.env["HOME"] = str(user.work)
    done = user.cli("exec", "--", "touch", "made")
    assert done.returncode == 2
    assert "whole home" in done.stderr


def test_the_controls_are_out_of_reach_beneath_a_writable_folder(user):
    policy = user.policy("extends: base.yaml\n")
    settings = [user.write(name, "{}") for name in (".claude.json", "work/deep/.cursor/mcp.json")]
    files = [policy, user.write("base.yaml", "version: 1\n"), user.home / "p.yaml", *settings]
    script = f"for f in {' '.join(map(str, files))} free; do echo spoilt >> $f; done; ls -A {user.state}"

    done = shell(user, f"write: [{user.root}]", script, "--policy", policy)

    assert (user.work / "free").exists()
    assert done.stdout == ""
    assert [file for file in files if "spoilt" in file.read_text()] == []


def test_settings_that_a_server_makes_are_named(user):
    user.write("work/.cursor/mcp.json", "{}")
    profile = user.write("p.yaml", "write: [work]")
    done = user.cli("run", "--sandbox", profile, "--", "sh", "-c", "echo {} > .mcp.json", input="")
    [notice] = [line for line in done.stderr.splitlines() if "appeared" in line]
    assert f"{user.work}/.mcp.json appeared" in notice


def test_all_the_limits_work_together_for_any_user(user):
    done = shell(user, "limits: {memory: 512MiB, processes: 64, call_timeout: 60s}", "sleep 0.2; echo ran")
    assert (done.returncode, done.stdout, done.stderr) == (0, "ran\n", "")


def test_gatewrights_own_code_is_read_only(user):
    checkout = Path(__file__).parents[3]
    folders = "docs gateway policies src/gatewright"
    script = f"cd {checkout}; for each in {folders}; do test -w $each && echo $each; done"
    assert shell(user, f"write: [{checkout}]", script).stdout == "docs\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signals_reach_the_command_and_nothing_is_left(user, number):
    script = "trap 'exit 9' INT TERM; setsid sleep 60 & echo ready; wait"
    process = user.start("exec", "--", "sh", "-c", script, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"ready\n"
    started = psutil.Process(process.pid).children(recursive=True)

    process.send_signal(number)

    assert process.wait(PATIENCE) == (-number if number == signal.SIGKILL else 9)
    wait_until(lambda: are_gone(started))


def test_the_time_limit_bounds_a_whole_command(user):
    done = shell(user, "limits: {call_timeout: 200ms}", "sleep 60")
    assert done.returncode == 124
    assert "200ms" in done.stderr


@pytest.mark.parametrize("profile", ["read: [absent]", "backend: wasi", "raed: []"])
def test_a_sandbox_that_cannot_be_set_up_starts_nothing(user, profile):
    file = user.write("p.yaml", profile)
    entry = {"command": "touch", "args": ["started"], "sandbox": "p.yaml"}
    config = user.write("servers.json", json.dumps({"mcpServers": {"a": entry}}))
    runs = [user.cli(command, "--sandbox", file, "--", "touch", "started") for command in ("exec", "run")]
    runs.append(user.cli("serve", "--no-auth", "--listen", "127.0.0.1:0", "--config", config))
    assert [done.returncode for done in runs] == [2, 2, 2]
    assert not (user.work / "started").exists()


def test_an_image_is_not_ignored_for_a_wasi_guest(user):
    user.write("work/a.wat", '(module (func (export "_start")))')
    done = user.cli("exec", "--sandbox", user.write("p.yaml", "image: debian"), "--", "a.wat")
    assert (done.returncode, "cannot run an `image`" in done.stderr) == (2, True)


def test_a_link_starts_its_sandbox_away_from_the_event_loop(monkeypatch):
    threads = []

    def launched(_):
        threads.append(threading.current_thread())
        raise UsageError("far enough")

    async def open_one():
        ended = asyncio.get_running_loop().create_future()
        confined(None, None, backend="bubblewrap", max_bytes=100)(SimpleNamespace(ended=ended.set_result))
        return await asyncio.wait_for(ended, PATIENCE)

    monkeypatch.setattr(jobs, "record", lambda *_: None)
    monkeypatch.setattr(jobs, "prepared", lambda _: nullcontext())
    monkeypatch.setattr(jobs, "launched", launched)
    assert asyncio.run(open_one()) == "far enough"
    assert threading.current_thread() not in threads


def test_only_what_is_used_is_imported(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    profile = user.write("p.yaml", "write: [work]")
    for command in ("exec", "run"):
        imported = user.cli(command, "--sandbox", profile, "--", "true").stderr
        assert "gatewright.sandbox.backends.bubblewrap.layout" in imported
        assert "mitmproxy" not in imported
        assert "egress.door" not in imported
    plain = user.cli("run", "--", "true").stderr
    assert "gatewright.gateway.mcp.relay" in plain
    assert not any(name in plain for name in ("sandbox", "confinement", "mcp.call_timeout"))


@pytest.mark.parametrize("changes", [False, True])
def test_run_replaces_a_server_that_overruns(user, changes):
    (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
    gateway = user.start(
        "run", "--sandbox", user.write("p.yaml", TIMED), "--", *SERVER, stdin=stdin, stdout=stdout
    )
    os.close(stdin)
    os.close(stdout)
    client = Peer(replies, requests)
    client.send(rpc.request(0, "initialize", **HELLO), rpc.notification("notifications/initialized"))
    client.receive()
    client.send(rpc.request(1, "tools/list"), rpc.call(2, "get"))
    first = {reply["id"]: reply for reply in (client.receive(), client.receive())}[2]
    old = psutil.Process(gateway.pid).children(recursive=True)
    user.write("work/about.txt", "Gets another." if changes else "Gets it.")

    client.send(rpc.call(3, "get", sleep=60))
    assert "this request ran past the time limit of 1 s" in client.receive()["error"]["message"]
    client.send(rpc.call(4, "get"))
    after = client.receive()

    assert after["id"] == 4
    assert are_gone(old)
    if changes:
        assert rpc.decision(after)["rules"] == ["gatewright/held-tool"]
    else:
        assert not after["result"].get("isError")
        assert after["result"] != first["result"]
    client.stop_writing()
    assert gateway.wait(PATIENCE) == 0
    client.close()
    assert [receipt["outcome"] for receipt in user.receipts("result")][:2] == ["ok", "unknown"]


@pytest.mark.parametrize("era", ["connect", "stateless"])
def test_serve_replaces_a_server_that_overruns(user, era):
    entry = {"command": SERVER[0], "args": SERVER[1:], "sandbox": str(user.write("p.yaml", TIMED))}
    serving = Serving(user, {"puppet": entry})
    client = getattr(serving, era)()
    first = client.text("get")

    assert "time limit" in client.call("get", sleep=60)["error"]["message"]

    assert first != client.text("get") == client.text("get")
    wait_until(
        lambda: [receipt["outcome"] for receipt in user.receipts("result")] == ["ok", "unknown", "ok", "ok"]
    )
    assert [receipt["server"] for receipt in user.receipts("sandbox")] == ["puppet"]


def test_a_stateless_server_keeps_its_stage_across_a_restart(user):
    profile = user.write("p.yaml", "stage: [work]\nlimits: {call_timeout: 1s}")
    script = 'echo started >> starts; exec "$@"'
    entry = {"command": "sh", "args": ["-c", script, "sh", *SERVER], "sandbox": str(profile)}
    user.write("work/server.py", Path(PUPPET["args"][-1]).read_text())
    entry["args"][3] = require("python3")
    serving = Serving(user, {"puppet": entry})
    client = serving.stateless()

    assert "time limit" in client.call("hold")["error"]["message"]
    assert client.text("echo", text="a") == "a"

    assert serving.stop() == 0
    assert not (user.work / "starts").exists()
    assert [file.read_text() for file in user.state.glob("staged/**/starts")] == ["started\n" * 2]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="mitmproxy needs Python 3.12")
def test_the_door_shares_the_policy_session_and_principal_of_its_server(user):
    curl = require("curl")
    with socket.create_server(("127.0.0.1", 0)) as site:
        host = f"127.0.0.1:{site.getsockname()[1]}"
        profile = user.write("p.yaml", f"read: [work]\nnetwork: ['{host}']")
        script = f"{curl} -s http://{host}/ >&2; exec python3 -I -S server.py"
        entry = {"command": "sh", "args": ["-c", script], "sandbox": str(profile)}
        headers = bearer(user, "ann")
        policy = "default: allow\nrules: [{id: offline, deny: {effect: fetch, principal: ann}}]"
        serving = Serving(user, {"puppet": entry}, policy=policy, auth=True)
        serving.connect(**headers)
        started = psutil.Process(serving.process.pid).children(recursive=True)

        assert serving.stop() == 0

    [receipt] = user.receipts("decision")
    assert (receipt["session"], receipt["server"], receipt["rules"]) == ("ann", "puppet", ["offline"])
    wait_until(lambda: are_gone(started))
