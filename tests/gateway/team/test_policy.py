"""Which files can become a team's policy, and which policies a laptop takes."""

import shutil
from pathlib import Path

import pytest
from nacl.signing import SigningKey

from gatewright.errors import UsageError
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.install.doctor.team import team
from gatewright.gateway.team import TeamError, cached_policy, enrolment, signing, waking
from gatewright.gateway.team.messages import TeamPolicy
from gatewright.gateway.workbench import team_policy

GOLDEN = Path(__file__).parents[1] / "golden" / "v1-team"
KEY = SigningKey(b"t" * 32)
PUBLIC = bytes(KEY.verify_key)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / "home"))
    shutil.copytree(GOLDEN / "team", tmp_path / "home" / "team")
    return tmp_path / "home"


def test_an_enrolment_of_version_1_opens(home):
    assert enrolment.read(home).key == PUBLIC
    assert cached_policy.current(home, PUBLIC) == TeamPolicy(1, 1790000000000, "lead", "version: 1\n")


def test_no_variable_moves_a_laptops_gates_away_from_its_halt(home, monkeypatch):
    monkeypatch.setattr(waking, "wake", lambda _: None)
    monkeypatch.setenv("GATEWRIGHT_DATABASE_URL", f"postgresql:///other?host={home}")
    with pytest.raises(UsageError, match="has joined a team"):
        Gates("balanced", long_lived=False)


def test_doctor_reports_a_laptop_that_has_not_been_heard(home):
    assert [note.status for note in team()] == ["fault"]


@pytest.mark.parametrize(
    ("key", "context", "published", "text", "told"),
    [
        (SigningKey(b"x" * 32), signing.POLICY, 1, "version: 1\n", "not signed"),
        (KEY, signing.answer_to("report", "0" * 32), 1, "version: 1\n", "not signed"),
        (KEY, signing.POLICY, -1, "version: 1\n", "older"),
        (KEY, signing.POLICY, 0, "version: 1\ndefault: allow\n", "older"),
        (KEY, signing.POLICY, 1, "version: 2\n", "cannot be loaded here"),
    ],
)
def test_a_laptop_keeps_its_policy_rather_than_take_this(home, key, context, published, text, told):
    held = cached_policy.current(home, PUBLIC)
    offered = signing.sign(key, context, TeamPolicy(2, held.published + published, "lead", text))
    with pytest.raises(TeamError, match=told):
        cached_policy.accept(home, PUBLIC, offered, held)
    assert cached_policy.current(home, PUBLIC) == held
    assert (home / "team" / "policy.yaml").read_text() == held.text


def test_a_policy_that_needs_another_file_is_not_published(home, tmp_path):
    (tmp_path / "base.yaml").write_text("version: 1\n")
    (tmp_path / "team.yaml").write_text("version: 1\nextends: base.yaml\n")
    with pytest.raises(UsageError, match="is one file"):
        team_policy.read(tmp_path / "team.yaml", home)


def test_a_policy_is_published_as_text_however_it_was_saved(home, tmp_path):
    (tmp_path / "team.yaml").write_bytes("version: 1\r\nextends: cautious\r\n".encode("utf-16"))
    assert team_policy.read(tmp_path / "team.yaml", home).split() == ["version:", "1", "extends:", "cautious"]


@pytest.mark.parametrize(
    ("rule", "doubt"),
    [
        ("ask: {tool: [pay, wire]}, approvers: [dana, gus]", "can now be approved by gus"),
        ("ask: {tool: pay}, approvers: [dana]", "may no longer hold"),
        ("ask: {tool: [pay, wire]}, unless: {task: x}, approvers: [dana]", "may no longer hold"),
        ("ask: {tool: [pay, wire, send]}, approvers: [dana]", ""),
        ("deny: {tool: [pay, wire]}, locked: true", ""),
    ],
)
def test_publishing_notices_a_weaker_lock_where_no_verdict_changes(home, rule, doubt):
    policy = "version: 1\nrules: [{id: open, ask: {tool: [pay, wire]}}, {id: money, %s}]"
    old = policy % "ask: {tool: [pay, wire]}, approvers: [dana]"
    difference = team_policy.compare(old, policy % rule, home, [])
    assert difference.changes == []
    assert [doubt in each for each in difference.doubts] == ([True] if doubt else [])
