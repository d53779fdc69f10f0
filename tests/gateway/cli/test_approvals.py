"""`gatewright approvals`, beside real gateways."""

import json
import os
import pty
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import rpc
from support.samples import TOKEN
from support.wire import PATIENCE, wait_until

ASK = "default: allow\nrules: [{id: check, ask: {tool: deploy}}]\n"


def approval(wire, **arguments) -> str:
    return rpc.decision(wire.call("deploy", **arguments))["approval"]


def listed(user) -> list[str]:
    return [json.loads(line)["id"] for line in user.cli("approvals", "list", "--json").stdout.splitlines()]


def test_list_allow_and_deny(user) -> None:
    wire = user.wrap(policy=ASK)
    first, second = approval(wire, note=f"\x1b[2J {TOKEN}"), approval(wire, n=2)
    assert listed(user) == [first, second]
    shown = user.cli("approvals", "list").stdout
    assert first in shown
    assert "\x1b" not in shown
    assert user.cli("approvals", "deny", first).returncode == 0
    for id, cause in ((first, "it was denied"), ("nothing", "there is no approval")):
        late = user.cli("approvals", "allow", id)
        assert (late.returncode, cause in late.stderr) == (2, True)
    assert user.cli("approvals", "allow", second, "--for", "session").returncode == 0
    assert wire.verdict("deploy", n=3) == "allow"
    assert [(r["outcome"], r["via"], r["scope"]) for r in user.receipts("approval")] == [
        ("denied", "cli", None),
        ("allowed", "cli", "session"),
    ]
    assert not any(TOKEN.encode() in path.read_bytes() for path in user.state.rglob("*") if path.is_file())


def test_racing_gateways_use_an_approval_once(user) -> None:
    policy = user.policy(ASK)
    wires = [user.wrap("--policy", policy, "--session", "one", "--name", "ci") for _ in range(3)]
    [id] = {approval(wire) for wire in wires}
    user.cli("approvals", "allow", id)
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda wire: wire.verdict("deploy"), wires)) == ["allow", "ask", "ask"]


def test_a_held_call_runs_when_allowed_and_fails_when_the_client_leaves(user) -> None:
    wire = user.wrap("--ask-timeout", "600", policy=ASK)
    wire.client.send(rpc.call(1, "deploy"), rpc.call(2, "deploy", n=2))
    assert wire.verdict("read") == "allow"
    user.cli("approvals", "allow", listed(user)[0])
    assert wire.server.receive() == rpc.call(1, "deploy")
    wire.server.send(rpc.result(1))
    assert wire.client.receive() == rpc.result(1)
    wire.finish()
    assert "it did not run" in wire.client.receive()["error"]["message"]
    assert listed(user) == []


@pytest.mark.parametrize("seconds", ["-1", "nan", "soon"])
def test_a_bad_timeout_is_named(user, seconds) -> None:
    done = user.cli("run", "--ask-timeout", seconds, "--", "true")
    assert (done.returncode, "number of seconds" in done.stderr) == (2, True)


def test_watch_asks_about_each_call_in_a_terminal(user) -> None:
    assert "needs a terminal" in user.cli("approvals", "watch").stderr
    wire, (keyboard, terminal) = user.wrap(policy=ASK), pty.openpty()
    watch = user.start("approvals", "watch", stdin=terminal, stdout=terminal)
    os.close(terminal)

    def read_until(words: str) -> None:
        screen = b""
        while words.encode() not in screen:
            assert select.select([keyboard], [], [], PATIENCE)[0], screen
            screen += os.read(keyboard, 4096)

    for n, (key, outcome) in enumerate([(b"o\no\n", "Allowed"), (b"d\n", "Denied"), (b"\n", "Skipped")]):
        id = approval(wire, n=n)
        read_until("Enter to skip")
        os.write(keyboard, key)
        read_until(outcome)
    os.write(keyboard, b"\x04")
    assert watch.wait(PATIENCE) == 0
    os.close(keyboard)
    assert listed(user) == [id]
    assert [wire.verdict("deploy", n=n) for n in range(3)] == ["allow", "ask", "ask"]


def test_a_webhook_hears_of_each_approval_once_and_delays_nothing(user) -> None:
    with socket.create_server(("127.0.0.1", 0)) as hook:
        hook.settimeout(PATIENCE)
        user.env["GATEWRIGHT_APPROVAL_WEBHOOK"] = f"http://127.0.0.1:{hook.getsockname()[1]}/private-path"
        wire = user.wrap(policy=ASK)
        ids = [approval(wire, note=note) for note in ("confidential", "confidential", "other")]
        for id in ids[1:]:
            with hook.accept()[0] as connection, connection.makefile("rb") as stream:
                head = dict(line.split(b" ", 1) for line in iter(stream.readline, b"\r\n"))
                body = stream.read(int(head[b"Content-Length:"]))
                connection.sendall(b"HTTP/1.1 500 No\r\n\r\n")
            assert json.loads(body)["id"] == id
            assert b"confidential" not in body
        wait_until(lambda: user.stderr().count("the webhook answered 500") == 2)
    assert "private-path" not in user.stderr()


def test_a_webhook_that_is_no_url_is_named(user) -> None:
    user.env["GATEWRIGHT_APPROVAL_WEBHOOK"] = "not a url"
    done = user.cli("run", "--", "true")
    assert (done.returncode, "GATEWRIGHT_APPROVAL_WEBHOOK must be" in done.stderr) == (2, True)
