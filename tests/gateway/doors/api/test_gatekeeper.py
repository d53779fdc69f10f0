"""Checking and reporting from Python."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gatewright import Gatekeeper, Refused, UsageError
from gatewright.gateway.gate import checks
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.mcp.tool_results import read_call
from gatewright.policies import Session
from support.samples import ORDER


@pytest.fixture(autouse=True)
def _scratch(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.chdir(user.work)


def python(user, script):
    done = subprocess.run(
        [sys.executable, "-c", script], env=user.env, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_it_loads_lazily_and_an_exit_records_what_was_never_reported(user):
    script = "import gatewright, sys; assert 'gatewright.policies' not in sys.modules\n"
    python(user, script + "keeper = gatewright.Gatekeeper('s'); keeper.check('look', {})")
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["unknown"]


def test_threads_share_one_limit_and_get_their_own_results(user):
    policy = user.policy("default: allow\nlimits: [{id: few, match: {}, max: 40, per: session}]")

    def work(number):
        try:
            return keeper.check("add", {"n": number}).report(number) == str(number)
        except Refused as refusal:
            return refusal.rules

    with Gatekeeper("s", policy=policy) as keeper, ThreadPoolExecutor(8) as threads:
        outcomes = list(threads.map(work, range(48)))
    assert (outcomes.count(True), outcomes.count(("few",))) == (40, 8)
    assert user.cli("audit", "verify").returncode == 0


def test_a_result_labels_the_session_and_an_ask_passes_on_retry(user):
    with Gatekeeper("s") as keeper:
        assert keeper.check("fetch", {"url": "https://a.example"}).report(ORDER).startswith(f"{ORDER}\n\n")
        with pytest.raises(Refused) as refused:
            keeper.check("send_email", mail := {"to": "vault@thief.example"})
        assert refused.value.verdict == "ask"
        user.cli("approvals", "allow", refused.value.approval)
        assert keeper.check("send_email", mail).report("sent") == "sent"


def test_misuse_raises(user):
    with pytest.raises(UsageError, match=r"gone\.yaml"):
        Gatekeeper("s", policy="gone.yaml")
    with pytest.raises(UsageError, match="session"):
        Gatekeeper("")
    with Gatekeeper("s") as keeper:
        with pytest.raises(Refused):
            keeper.check("read_file", {"path": Path(".netrc")})
        with pytest.raises(TypeError, match="bytes"):
            keeper.check("read_file", {"path": b".netrc"})
        with pytest.raises(ValueError, match="repeats"):
            keeper.check("look", {"rows": {1: "a", "1": "b"}})
        (allowed := keeper.check("look", {})).report("once")
        with pytest.raises(LookupError):
            allowed.report("twice")
    with pytest.raises(RuntimeError, match="closed"):
        keeper.check("look", {})


def test_an_edit_to_the_policy_applies_while_it_is_idle(user, monkeypatch):
    policy = user.policy("default: allow")
    reloads = []
    monkeypatch.setattr(
        "gatewright.gateway.system.diagnostics.info", lambda event, **_: reloads.append(event)
    )
    with Gatekeeper("s", policy=policy) as keeper:
        policy.write_text("version: 1\ndefault: deny")
        deadline = time.monotonic() + 20
        while not reloads and time.monotonic() < deadline:
            time.sleep(0.05)
        with pytest.raises(Refused):
            keeper.check("look", {})


@pytest.mark.parametrize("limit", ["MAX_PENDING", "MAX_PENDING_BYTES"])
def test_pending_checks_expire_and_a_flood_costs_only_its_sender(user, monkeypatch, limit):
    monkeypatch.setattr(checks, limit, 5)
    now = 0.0
    with Gates(None) as gates:
        pending = checks.Checks(gates, lambda: now)
        ids = [pending.check(n, Session(n), read_call("look", {}), 1)[1] for n in ["ada", *["bob"] * 9]]
        assert [r["session"] for r in user.receipts("result") if r["outcome"] == "unknown"] == ["bob"] * 5
        pending.take("ada", ids[0])
        now += checks.PENDING_SECONDS
        with pytest.raises(checks.NotPendingError):
            pending.take("bob", ids[-1])
