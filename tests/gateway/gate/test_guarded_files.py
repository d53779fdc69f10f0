"""The files that a running gateway was started with, and linked folders on the way to its own."""

import json
import subprocess

import pytest

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.gate import live_policy
from gatewright.policies import Call, Policy, Session
from gatewright.policies.in_use import Files, files_in_use, mark_in_use
from support.hooks import Hook
from support.programs import require
from support.serving import PUPPET, Serving
from support.wire import wait_until

HOME, POLICY = ("gatewright/home",), ("gatewright/policy",)


def refusing(policy, tool, **arguments):
    decision = policy.decide(policy.reduce(Call("tools/call", "files", tool, arguments)), Session())
    return decision.rules if decision.verdict == "deny" else None


def issuer_keys(user):
    key = {"kty": "OKP", "crv": "Ed25519", "x": "A" * 43}
    return user.write("keys.json", json.dumps({"keys": [key]}))


def test_every_door_guards_the_files_of_a_running_serve_until_it_ends(user):
    key, chain = (user.home / name for name in ("key.pem", "chain.pem"))
    for path in (key, chain):
        path.write_bytes(
            Authority(user.root / "ca").leaf_pem("127.0.0.1") if path == key else key.read_bytes()
        )
    earlier, jwks = user.wrap(policy="default: allow"), issuer_keys(user)
    assert earlier.verdict("read_file", path=str(key)) == "allow"
    flags = ("--tls-cert", chain, "--tls-key", key, "--jwt-keys", jwks, "--jwt-issuer", "https://127.0.0.1")
    serving = Serving(user, None, *flags, "--public-url", "https://127.0.0.1", auth=True)

    wait_until(lambda: earlier.verdict("read_file", path=str(key)) == "deny")
    for path in (user.home / "servers.json", jwks, chain):
        assert earlier.verdict("write_file", path=str(path), content="") == "deny"
        assert earlier.verdict("read_file", path=str(path)) == "allow"
    assert Hook(user).verdict("Bash", {"command": "echo > ../servers.json"}) == "deny"
    assert len({receipt["policy"] for receipt in user.receipts("decision")[:-1]}) == 1  # approvals stay good

    serving.process.kill()
    wait_until(lambda: earlier.verdict("read_file", path=str(key)) == "allow")


@pytest.mark.parametrize("command", ["run", "exec", "serve"])
def test_a_sandbox_profile_is_guarded_while_it_is_in_use(user, command):
    require("bwrap")
    profile = user.write("work/box.yaml", "backend: bubblewrap\n")
    if command == "serve":
        Serving(user, {"boxed": PUPPET | {"sandbox": str(profile)}})
    else:
        user.start(command, "--sandbox", profile, "--", "cat", stdin=subprocess.PIPE)
    wait_until(lambda: user.receipts("sandbox") or command == "serve")

    assert refusing(Policy("observe", user.state), "write_file", path=str(profile), content="") == POLICY


def test_a_sandbox_neither_changes_those_files_nor_sees_the_key(user):
    require("bwrap")
    config, key = user.write("work/servers.json", "kept"), user.write("work/key.pem", "hidden")
    user.state.mkdir()
    with mark_in_use(user.state, [config], [key]):
        done = user.cli("exec", "--", "sh", "-c", "echo spoilt > servers.json; cat key.pem; echo ran")

    assert (done.stdout, config.read_text()) == ("ran\n", "kept")


def test_a_gateway_that_cannot_tell_the_others_still_guards_its_own(tmp_path):
    (tmp_path / "in-use").touch()
    with mark_in_use(tmp_path, ["/a"], ["/b"]) as failure:
        assert failure
        assert files_in_use(tmp_path) == Files({"/a"}, {"/b"})
    assert files_in_use(tmp_path) == Files()


def test_a_faulty_edit_of_the_policy_does_not_hold_up_a_new_guard(user, monkeypatch):
    monkeypatch.setattr(live_policy, "LOOK_EVERY", 0)
    user.state.mkdir()
    live = live_policy.LivePolicy(str(file := user.policy("default: allow")), user.state)
    file.write_text("nonsense: [")
    with mark_in_use(user.state, ["/a/servers.json"]):
        for _ in range(3):
            live.refresh()
    assert live.is_stale
    assert refusing(live.current, "write_file", path="/a/servers.json", content="") == POLICY


@pytest.mark.parametrize("guarded", ["home", "key", "policy"])
def test_a_linked_folder_on_the_way_may_be_worked_in_but_not_removed(tmp_path, monkeypatch, guarded):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "link").symlink_to("real")
    home, key, file = ((link if name == guarded else tmp_path) / name for name in ("home", "key", "policy"))
    file.write_text("version: 1\ndefault: allow\n")
    monkeypatch.setenv("GATEWRIGHT_KEY_FILE", str(key))
    policy, rules = Policy(str(file), home), POLICY if guarded == "policy" else HOME

    assert refusing(policy, "write_file", path=str(link / "notes.txt"), content="") is None
    assert refusing(policy, "write_file", path=str(tmp_path / "real" / guarded), content="") == rules
    for command in (
        f"rm {link}",
        f"unlink {link}",
        f"mv {link} {tmp_path}/aside",
        f"ln -sfn /usr/share {link}",
    ):
        assert refusing(policy, "run_command", command=command) == rules, command
