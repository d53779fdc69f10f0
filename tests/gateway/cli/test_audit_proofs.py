import json
import shutil

from gateway.cli import main
from support import trees


def test_a_third_party_checks_proofs_with_a_key_and_no_home(user):
    trees.grow(user.state, 5, word="\x1b[2J\u202e")
    user.write("work/old", user.cli("audit", "checkpoint").stdout)
    user.write("work/key", user.cli("audit", "checkpoint", "--verifier-key").stdout)
    trees.grow(user.state, 4)
    inclusion, consistency = user.cli("audit", "prove", "2"), user.cli("audit", "prove", "--since", "old")
    assert str(next(user.state.glob("keys/*.pub"))) in inclusion.stderr
    shutil.rmtree(user.state)

    shown = user.cli("audit", "check", "-", "--key", "key", input=inclusion.stdout)
    assert shown.stdout.startswith("OK: receipt 2 is in a signed checkpoint of 9 receipts")
    assert not {"\x1b", "\u202e"} & set(shown.stdout)
    row = user.cli(
        "audit", "check", "-", "--key", "key", "--since", "old", "--json", input=consistency.stdout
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
    assert audit("check", "spoilt", "--key", key)[0] == 1
    assert audit("checkpoint", "--to", "no/such/folder") == (1, "")
    assert audit("checkpoint", "--to", "kept") == (0, "Sent a checkpoint of 5 receipts.\n")
    for words in ("check spoilt --key spoilt", f"check absent --key {key}", "prove 6", "checkpoint --to"):
        assert audit(*words.split()) == (2, "")
    trees.cut(home, 1)
    assert audit("checkpoint") == audit("prove", "1") == (1, "")
