"""Each thing that must fail a fleet's `audit verify`, alone."""

import json
from contextlib import closing

import pytest

from gatewright.audit import Log
from gatewright.gateway.cli import main
from support.postgres import PASSWORD, ROLE


@pytest.fixture
def verify(fleet, monkeypatch, capsys):
    def run(*flags, reader="auditor"):
        """Why it failed, or nothing."""
        monkeypatch.setenv("GATEWRIGHT_HOME", str(fleet.home(reader)))
        status = main(["audit", "verify", "--json", *map(str, flags)])
        rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert status == (0 if rows[-1]["ok"] else 1)
        return " ".join(row["why"] for row in rows if not row["ok"]) if status else ""

    return run


@pytest.fixture
def shipped(fleet):
    fleet.write("a", 3)
    fleet.ship("a")


def append(fleet, kind, **fields):
    with closing(Log(fleet.home("a"))) as log:
        log.append(kind, fields)
    fleet.ship("a")


def test_an_empty_database_fails(verify):
    assert "no replica has shipped" in verify()


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        ("UPDATE log_receipts SET line = 'x' WHERE seq = 1", "was changed in"),
        ("DELETE FROM log_receipts WHERE seq = 3", "was deleted from"),
        ("UPDATE log_files SET content = 'x'", ".pub was changed"),
        ("DELETE FROM log_files", ".pub was deleted"),
        ("INSERT INTO log_forks SELECT id, 'twin', 2 FROM log_chains", "has forked"),
        ("INSERT INTO log_chains VALUES ('0123456789abcdef', 'b')", "1 of 2 logs"),
        ("DROP SCHEMA gatewright CASCADE", "no longer holds"),
    ],
)
def test_a_change_since_the_last_look_fails(fleet, shipped, verify, statement, why):
    assert not verify()
    fleet.sql(statement)
    assert why in verify()


@pytest.mark.parametrize(
    ("statement", "reader", "why"),
    [
        ("UPDATE log_receipts SET line = 'x' WHERE seq = 2", "auditor", "1 of 1 log"),
        ("UPDATE log_receipts SET line = 'x' WHERE seq = 2", "a", "the database's copy"),
        ("DELETE FROM log_receipts WHERE seq = 3", "a", "were shipped"),
        ("DROP SCHEMA gatewright CASCADE", "a", "were shipped"),
        (
            "UPDATE log_receipts SET chain = '0123456789abcdef'; DELETE FROM log_chains;"
            " UPDATE log_files SET chain = '0123456789abcdef'",
            "auditor",
            "files the receipts of",
        ),
    ],
)
def test_a_change_fails_at_the_first_look(fleet, shipped, verify, statement, reader, why):
    fleet.sql(statement)
    assert why in verify(reader=reader)


def test_another_key_fails(fleet, shipped, verify):
    (own,), (other,) = (home.glob("keys/*.pub") for home in (fleet.home("a"), fleet.write("b", 1)))
    assert not verify("--key", own)
    assert "does not vouch" in verify("--key", other)


def test_a_checkpoint_of_what_is_not_there_fails(fleet, shipped, verify, monkeypatch, capsys):
    for name, why in [("a", "1 of 1 log"), ("b", "is not in the database")]:
        monkeypatch.setenv("GATEWRIGHT_HOME", str(fleet.write(name, 1)))
        assert main(["audit", "checkpoint"]) == 0
        (kept := fleet.root / f"{name}.checkpoint").write_text(capsys.readouterr().out)
        assert why in verify("--checkpoint", kept)


def test_only_a_closing_after_a_gateways_last_heartbeat_covers_for_it(fleet, verify):
    append(fleet, "opening", run="killed")
    assert "without a closing record" in verify()
    append(fleet, "opening", run="other")
    append(fleet, "closing", run="other")
    assert not verify()
    fleet.sql("INSERT INTO log_heartbeats VALUES ('killed', now(), -1)")
    assert "without a closing record" in verify()


def test_a_last_heartbeat_is_kept_until_there_are_too_many(fleet, shipped, monkeypatch):
    monkeypatch.setattr("gatewright.gateway.storage.fleet.heartbeat.MAX_HEARTBEATS", 2)
    fleet.sql("INSERT INTO log_heartbeats VALUES ('old', '2001-01-01', -1), ('older', '2000-01-01', -1)")
    fleet.join("b", long_lived=True).close()
    assert fleet.sql("SELECT run FROM log_heartbeats") == [("old",)]


def test_an_auditor_needs_only_to_select(fleet, postgres, verify, monkeypatch):
    auditor = f"auditor_{fleet.url.rpartition('/')[2]}"
    postgres.administer(f"CREATE ROLE {auditor} LOGIN PASSWORD '{PASSWORD}'")
    with closing(fleet.join("a", long_lived=True)):
        fleet.ship("a")
        fleet.sql(f"GRANT USAGE ON SCHEMA gatewright TO {auditor}")
        monkeypatch.setenv("GATEWRIGHT_DATABASE_URL", fleet.url.replace(ROLE, auditor, 1))
        assert "permission denied" in verify()
        tables = "versions, log_chains, log_receipts, log_files, log_forks, log_heartbeats"
        fleet.sql(f"GRANT SELECT ON {tables} TO {auditor}")
        assert not verify("--replay")
        assert [chain.standing for chain in fleet.chains()] == ["running"]
