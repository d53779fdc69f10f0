import json
import shutil

import pytest

from gatewright.audit import sign_checkpoint
from gatewright.gateway.cli import main
from support import trees


def test_a_third_party_checks_proofs_with_a_key_and_no_home(user):
    trees.grow(user.state, 5, word="\x1b[2J\u202e")
    user.write("work/old", user.cli("audit", "checkpoint").stdout)
    user.write("work/key", user.cli("audit", "checkpoint", "--verifier-key").stdout)
    trees.grow(user.state, 4)
    inclusion, consistency = user.cli("audit", "prove", "2"), user.cli("audit", "prove", "--extends", "old")
    assert str(next(user.state.glob("keys/*.pub"))) in inclusion.stderr
    shutil.rmtree(user.state)

    shown = user.cli("audit", "verify-proof", "-", "--key", "key", input=inclusion.stdout)
    assert shown.stdout.startswith("OK: receipt 2 is in a signed checkpoint of 9 receipts")
    assert not {"\x1b", "\u202e"} & set(shown.stdout)
    row = user.cli(
        "audit", "verify-proof", "-", "--key", "key", "--extends", "old", "--json", input=consistency.stdout
    )
    assert {"ok": True, "since": 5, "size": 9}.items() <= json.loads(row.stdout).items()
    assert not user.state.exists()


def test_a_problem_is_status_1_and_bad_usage_is_2(tmp_path, monkeypatch, capfd):
    def audit(*words):
        status = main(["audit", *words])
        return status, capfd.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home := tmp_path / "home"))
    monkeypatch.delenv("GATEWRIGHT_CHECKPOINT_TO", raising=False)
    assert audit("checkpoint") == (2, "")
    trees.grow(home, 5)
    key = str(next(home.glob("keys/*.pub")))
    (tmp_path / "spoilt").write_text(audit("prove", "2")[1].replace("index 1", "index 0"))
    assert audit("verify-proof", "spoilt", "--key", key)[0] == 1
    assert audit("checkpoint", "--to", "no/such/folder") == (1, "")
    assert audit("checkpoint", "--to", "kept") == (0, "Sent a checkpoint of 5 receipts.\n")
    for words in ("check spoilt --key spoilt", f"check absent --key {key}", "prove 6", "checkpoint --to"):
        assert audit(*words.split()) == (2, "")
    trees.cut(home, 1)
    assert audit("checkpoint") == audit("prove", "1") == (1, "")


@pytest.fixture
def audit(tmp_path, monkeypatch, capfd):
    """Runs a command on the empty log in `home`, whose checkpoint is in `0`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / "home"))
    trees.grow(tmp_path / "home", 0)
    (tmp_path / "0").write_bytes(sign_checkpoint(tmp_path / "home").note)
    return lambda words: (main(["audit", *words.split()]), "".join(capfd.readouterr()))


def test_verify_takes_a_verifier_key_and_claims_nothing_of_an_empty_checkpoint(audit, tmp_path):
    trees.grow(tmp_path / "home", 2)
    (tmp_path / "key").write_text(audit("checkpoint --verifier-key")[1])
    (tmp_path / "home" / "head").unlink()
    status, said = audit("verify --key key --checkpoint 0")
    assert status == 0
    assert "Level: authentic" in said
    assert "only an empty log's checkpoint" in said


def test_no_proof_is_made_of_a_checkpoint_with_a_bad_signature(audit, tmp_path):
    trees.grow(tmp_path / "home", 2)
    (tmp_path / "spoilt").write_bytes(sign_checkpoint(tmp_path / "home").note[:-10] + b"AAAAAAAA=\n")
    (tmp_path / "home/keys/stray.pub").write_text("no key")
    for words in ("prove 1 --checkpoint spoilt", "prove --extends spoilt"):
        status, said = audit(words)
        assert (status, "signature does not match" in said) == (2, True)


def test_a_copy_without_secrets_proves_against_a_kept_checkpoint(audit, tmp_path):
    trees.grow(tmp_path / "home", 2)
    (tmp_path / "kept").write_bytes(sign_checkpoint(tmp_path / "home").note)
    for secret in tmp_path.glob("home/keys/*.key"):
        secret.unlink()
    status, said = audit("prove 1")
    assert (status, "--checkpoint FILE" in said) == (2, True)
    assert audit("prove 1 --checkpoint kept")[0] == 0


def test_a_file_is_no_place_to_send_to(audit):
    status, said = audit("checkpoint --to 0")
    assert (status, "is not a folder" in said) == (1, True)
