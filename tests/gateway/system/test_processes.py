"""However a session ends, the exit status is right and nothing is left running."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable

import psutil
import pytest

from gatewright.gateway.system import processes as trees
from support.rpc import call, frame, result
from support.user import User
from support.wire import PATIENCE, Wire, wait_until

POLICY = "default: allow\n"

# Starts a grandchild, then becomes the server. Both ignore SIGTERM.
LAUNCHER = """
import os, signal, subprocess, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "120"], stdin=subprocess.DEVNULL, start_new_session=sys.argv[1] == "leave")
with open("grandchild", "w") as file:
    file.write(str(child.pid))
os.execv(sys.argv[2], sys.argv[2:])
"""

ENDINGS: dict[str, tuple[Callable[[Wire], None], int]] = {
    "end of file": (lambda wire: wire.client.stop_writing(), 128 + signal.SIGKILL),
    "closed stdout": (lambda wire: wire.client.stop_reading(), 128 + signal.SIGKILL),
    "server exit": (lambda wire: wire.exit_server(3), 3),
    "SIGTERM": (lambda wire: wire.gateway.terminate(), 128 + signal.SIGTERM),
    "SIGINT": (lambda wire: wire.gateway.send_signal(signal.SIGINT), 128 + signal.SIGINT),
    "SIGHUP": (lambda wire: wire.gateway.send_signal(signal.SIGHUP), 128 + signal.SIGHUP),
    "SIGKILL": (lambda wire: wire.gateway.kill(), -signal.SIGKILL),
}


def is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_family(user: User, grandchild: str) -> tuple[Wire, list[psutil.Process]]:
    wire = user.wrap(policy=POLICY, launcher=[sys.executable, "-c", LAUNCHER, grandchild])
    assert wire.verdict("get_note") == "allow"
    family = psutil.Process(wire.gateway.pid).children(recursive=True)
    assert {wire.server_pid, int((user.work / "grandchild").read_text())} <= {each.pid for each in family}
    return wire, family


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_process_outlives_the_session(user: User, ending: str) -> None:
    wire, family = start_family(user, "stay")
    end, status = ENDINGS[ending]
    end(wire)
    assert wire.gateway.wait(PATIENCE) == status
    wait_until(lambda: all(map(is_gone, family)))


def test_a_grandchild_that_left_the_group_is_ended_too(user: User) -> None:
    wire, family = start_family(user, "leave")
    assert wire.finish() == 0
    wait_until(lambda: all(map(is_gone, family)))


def test_the_gateway_ends_with_its_client_even_if_the_pipes_stay_open(user: User) -> None:
    wire = user.wrap(policy=POLICY, via=["sh", "-c", '"$@"; exit', "client"])
    assert wire.verdict("get_note") == "allow"
    family = psutil.Process(wire.gateway.pid).children(recursive=True)
    wire.gateway.kill()
    wait_until(lambda: all(map(is_gone, family)))


@pytest.mark.parametrize("closes_output", [False, True])
def test_a_dying_server_has_its_last_reply_delivered_and_its_open_calls_failed(
    user: User, closes_output: bool
) -> None:
    wire = user.wrap(policy=POLICY)
    wire.client.send(call(1, "get_note"), call(2, "get_note"))
    assert [wire.server.receive()["id"] for _ in range(2)] == [1, 2]
    wire.server.write(frame(result(1, pad="x" * 500_000)))  # with no newline
    if closes_output:
        wire.server.stop_writing()
    wire.exit_server(7)
    answered, failed = wire.client.receive(), wire.client.receive()
    assert (len(answered["result"]["pad"]), failed["id"], failed["error"]["code"]) == (500_000, 2, -32603)
    assert wire.gateway.wait(PATIENCE) == 7
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["ok", "unknown"]


def test_a_server_that_stops_reading_is_stopped(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    wire.server.stop_reading()
    assert wire.gateway.wait(PATIENCE) == 128 + signal.SIGTERM


def test_a_server_that_answers_only_at_end_of_file_is_heard(user: User) -> None:
    wire = user.wrap(policy=POLICY)
    wire.client.send(call(1, "get_note"))
    wire.client.stop_writing()
    assert [wire.server.receive(), wire.server.receive()] == [call(1, "get_note"), None]
    wire.server.send(result(1))
    assert wire.client.receive() == result(1)


def test_the_server_inherits_the_environment_and_stderr(user: User) -> None:
    user.env["SETTING"] = "on"
    done = user.cli("run", "--", "sh", "-c", 'echo "setting is $SETTING" >&2; exit 5')
    assert (done.returncode, done.stdout, "setting is on" in done.stderr) == (5, "", True)


def test_a_command_that_cannot_start_is_bad_usage(user: User) -> None:
    done = user.cli("run", "--", "./missing-server")
    assert (done.returncode, "cannot start the server './missing-server'" in done.stderr) == (2, True)


def test_a_zombie_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(trees, "TERMINATE_SECONDS", 2 * PATIENCE)
    with subprocess.Popen(["true"], start_new_session=True) as unreaped:
        zombie = psutil.Process(unreaped.pid)
        wait_until(lambda: zombie.status() == psutil.STATUS_ZOMBIE)
        monkeypatch.setattr(trees._CENSUS, "descendants", lambda _: [zombie])
        stopping = threading.Thread(target=trees.ServerProcess(["cat"]).stop, args=(PATIENCE,))
        stopping.start()
        stopping.join(PATIENCE)
        assert not stopping.is_alive()


def test_a_child_that_outlives_the_server_has_time_to_finish(tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "TERMINATE_SECONDS", PATIENCE)
    script = "(trap 'sleep 0.2; touch finished; exit' TERM; sleep 60 & touch ready; wait) &"
    server = trees.ServerProcess(["sh", "-c", script], cwd=str(tmp_path))
    wait_until((tmp_path / "ready").exists)
    server.stop(PATIENCE)
    assert (tmp_path / "finished").exists()
