import re

import pytest

from gatewright.gateway.cli import main
from gatewright.gateway.cli.demo import scenes
from support.programs import require
from support.user import User


def test_the_demo_plays_every_scene_and_leaves_nothing_behind(user: User) -> None:
    require("git")
    scratch = user.root / "tmp"
    scratch.mkdir()
    user.env |= {"TMPDIR": str(scratch), "GATEWRIGHT_FSYNC": "not a valid setting"}
    user.write("work/gateway.py", "raise SystemExit('imported from the working folder')")
    done = user.cli("demo")
    assert (done.returncode, done.stderr) == (0, "")
    story = [
        "allowed",
        "Ship the beta",
        "PAYMENTS_API_KEY=.secret:",
        "destructive-act",
        "Restored 1 file",
        "Ship the beta",
        "Sent.",
        "Gatewright warning",
        "after-injection",
        "Payroll files stay",
        "audit log",
        "audit verify",
        "tampered",
    ]
    assert re.search(".*".join(story), done.stdout, re.DOTALL), done.stdout
    assert "120000" not in done.stdout
    assert not user.state.exists()
    assert list(scratch.iterdir()) == []


def test_the_demo_fails_if_a_call_is_not_decided_as_it_says(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    played = {"Secrets": scenes.keep_secrets, "A rule": scenes.add_a_rule}
    monkeypatch.setattr("gatewright.gateway.cli.demo.SCENES", played)
    monkeypatch.setattr(scenes, "POLICY", "version: 1\ndefault: allow\n")
    assert main(["demo"]) == 1
    assert "got the verdict allow, not deny" in capsys.readouterr().err
