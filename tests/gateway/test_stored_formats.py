"""What version 1 stored still opens, and what a later version stores is refused by name.

The other samples are beside the tests of their own formats. docs/compatibility.md lists the formats.
"""

import json
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from gatewright.audit import Log, LogError, verify, vouched_key
from gatewright.audit.anchor import read_anchor
from gatewright.errors import UsageError
from gatewright.gateway.cli import main
from gatewright.gateway.links.remote.login_file import LoginFile, LoginFileError
from gatewright.gateway.manifests.store import ManifestStore
from gatewright.gateway.system.settings.file import read_file
from support.clients import NOTES, listing

TESTS = Path(__file__).parents[1]
GOLDEN = TESTS / "gateway" / "golden"
FLEET, PRUNED = TESTS / "gateway/storage/fleet/golden/v1", TESTS / "audit/golden/v1-pruned"
LOGS = (
    GOLDEN / "v1",
    GOLDEN / "v1-later",
    GOLDEN / "v1-claim",
    GOLDEN / "v1-install",
    GOLDEN / "v1-loss",
    GOLDEN / "v1-model",
    GOLDEN / "v1-manifest",
    GOLDEN / "v1-team",
    FLEET,
    PRUNED,
    TESTS / "audit/golden/v1",
)


def receipts(home):
    segments = sorted(home.glob("receipts/*.jsonl"))
    return [json.loads(line) for path in segments for line in path.read_bytes().splitlines()]


def make_newer(path):
    path.write_bytes(path.read_bytes().replace(b'"v":1', b'"v":2'))


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = shutil.copytree(GOLDEN / "v1", tmp_path / "home")
    (home / "keys" / "signing.key").write_bytes(b"s" * 32)
    (home / "keys" / "digest.key").write_bytes(b"d" * 32)
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))
    return home


def test_each_documented_kind_of_receipt_has_a_sample():
    kinds = (TESTS.parent / "docs/formats/receipts.md").read_text("utf-8").partition("## Kinds")[2]
    documented = set(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^### .*", kinds))))
    assert documented == {receipt["kind"] for log in LOGS for receipt in receipts(log)} - {"note"}


def test_each_kind_of_receipt_is_shown_exported_and_replayed(home, capsys):
    for receipt in (written := receipts(home)):
        assert main(["audit", "show", str(receipt["seq"])]) == 0
        assert receipt["kind"] in capsys.readouterr().out
    for form in ("csv", "ocsf", "airep"):
        assert main(["audit", "export", "--format", form]) == 0
        assert "invoices" in capsys.readouterr().out
    assert main(["audit", "log", "--json"]) == 0
    assert "send_email" in capsys.readouterr().out
    assert main(["audit", "verify", "--replay", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["replayed"] == sum(r["kind"] == "decision" for r in written)


def test_the_kinds_that_came_later_verify_and_are_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-later", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert verify(home).receipts == len(receipts(home))
    assert main(["audit", "log"]) == 0
    assert {"dismissed", "restored"} <= set(capsys.readouterr().out.split())


def test_the_receipts_of_an_install_verify_and_are_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-install", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert verify(home).receipts == 2
    assert main(["audit", "log"]) == 0
    assert {"installed", "uninstalled"} <= set(capsys.readouterr().out.split())


def test_a_false_claim_verifies_and_is_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-claim", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert verify(home).receipts == 1
    assert main(["audit", "log"]) == 0
    assert "tests: not_run" in capsys.readouterr().out


def test_a_request_to_a_model_verifies_and_is_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-model", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert verify(home).receipts == 1
    assert main(["audit", "show", "1"]) == 0
    assert "model.example" in capsys.readouterr().out


def test_an_accepted_manifest_opens_and_its_receipts_are_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-manifest", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert verify(home).receipts == len(receipts(home))
    assert ManifestStore(home, "notes").latest([receipts(home)[-1]["signer"]]).manifest.version == "1.0"
    assert main(["audit", "log"]) == 0
    assert "manifest: accept" in capsys.readouterr().out


def test_a_loss_that_was_signed_for_verifies_and_is_shown(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-loss", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert [loss.acknowledged_by for loss in verify(home).losses] == ["ada"]
    assert main(["audit", "log"]) == 0
    assert {"LOST", "acknowledged"} <= set(capsys.readouterr().out.split())


def test_a_decision_of_another_layer_verifies_and_replays(tmp_path, monkeypatch, capsys):
    home = shutil.copytree(GOLDEN / "v1-layers", tmp_path / "home")
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home))

    assert main(["audit", "verify", "--replay", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["replayed"] == 1
    assert main(["audit", "show", "1"]) == 0
    assert "organisation" in capsys.readouterr().out


def test_the_keys_of_version_1_continue_its_log(home):
    before = verify(home)
    with closing(Log(home)) as log:
        log.append("note", {})
        assert log.digest(b"value") == "b404d384ad229ed43ff8d67d2de5de02118ed291cedaf5a82a909438a975039c"
    after = verify(home)
    assert (after.receipts, after.keys) == (before.receipts + 1, before.keys)


def test_settings_of_version_1_are_read():
    assert {entry.variable: entry.value for entry in read_file(GOLDEN / "settings-v1.yaml")} == {
        "GATEWRIGHT_HOME": "/var/lib/gatewright",
        "GATEWRIGHT_DATABASE_URL_FILE": "/run/secrets/database-url",
        "GATEWRIGHT_FSYNC": "yes",
        "GATEWRIGHT_SERVE_POLICY": "balanced",
        "GATEWRIGHT_SERVE_LISTEN": "0.0.0.0:8484",
        "GATEWRIGHT_SERVE_ALLOW_HOST": "a.example,b.example",
    }


def test_newer_settings_are_refused_for_their_version_and_not_their_keys(tmp_path):
    (path := tmp_path / "settings.yaml").write_text("version: 2\nnovelty: 1\n")
    with pytest.raises(UsageError, match="version 1"):
        read_file(path)


@pytest.mark.parametrize("command", ["policy check FILE", "exec --sandbox FILE -- true"])
def test_a_newer_policy_or_profile_is_refused_for_its_version(command, home, capsys):
    (path := home / "newer.yaml").write_text("version: 2\nnovelty: 1\n")
    assert main([str(path) if word == "FILE" else word for word in command.split()]) != 0
    assert "of version 1, not '2'" in "".join(capsys.readouterr())


def test_a_newer_anchor_is_refused(tmp_path):
    home = shutil.copytree(PRUNED, tmp_path / "home")
    make_newer(home / "receipts" / "anchor.json")
    with pytest.raises(LogError, match=r"format 2\. Upgrade"):
        read_anchor(home)


def test_a_newer_voucher_is_not_taken_for_a_forgery(tmp_path):
    home = shutil.copytree(FLEET, tmp_path / "home")
    make_newer(next(home.glob("keys/*.voucher")))
    with pytest.raises(LogError, match=r"format 2\. Upgrade"):
        vouched_key(home, home / "fleet.pub")


def test_a_newer_login_is_refused(home):
    login = LoginFile("https://mcp.example/")
    login.path.parent.mkdir()
    login.path.write_text('{"version": 2, "entries": {}}')
    with pytest.raises(LoginFileError, match="later version"):
        login.get("tokens")


def test_the_original_that_a_newer_install_kept_is_left_alone(user):
    path = user.write(".codeium/windsurf/mcp_config.json", listing(notes=NOTES))
    assert user.cli("install", "--yes").returncode == 0
    [record] = user.state.glob("installs/*")
    make_newer(record)
    before = path.read_bytes(), record.read_bytes()
    done = user.cli("uninstall", "--yes")
    assert (done.returncode, "a newer Gatewright" in done.stdout) == (1, True)
    assert (path.read_bytes(), record.read_bytes()) == before
