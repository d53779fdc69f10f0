import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatewright.audit import BadRecord, LogError, prune, verify
from gatewright.gateway.storage.fleet import mirror
from support.fleet import on_disk

DAMAGE = [
    "DELETE FROM log_receipts WHERE seq = 1",
    "DELETE FROM log_receipts WHERE seq = 4",
    "UPDATE log_receipts SET line = line || ' ' WHERE seq = 4",
    "UPDATE log_receipts SET line = '' WHERE seq = 9",
    r"UPDATE log_receipts SET line = line || '\x0a'::bytea WHERE seq = 9",
    "UPDATE log_receipts SET line = repeat('x', 5000000)::bytea WHERE seq = 9",
    "UPDATE log_receipts SET seq = 50 WHERE seq = 9",
]
UNSEEN_BY_A_NEWCOMER = [
    "DELETE FROM log_receipts WHERE seq > 6",
    "DELETE FROM log_receipts; DELETE FROM log_chains; DELETE FROM log_files",
]


@pytest.fixture
def home(fleet, monkeypatch):
    monkeypatch.setattr(mirror, "_PAGE_ROWS", 4)
    home = fleet.write("a", 9)
    fleet.ship("a")
    return home


def test_the_mirror_follows_and_mends_its_own_torn_end(fleet, home):
    (chain,) = fleet.chains()
    (segment,) = chain.home.glob("receipts/*.jsonl")
    segment.write_bytes(segment.read_bytes()[:-400])
    (chain.home / "receipts" / f"{99:016}.jsonl").touch()
    fleet.write("a", 5)
    fleet.ship("a")
    assert fleet.chains(recheck=True) == [chain]
    assert on_disk(chain.home) == on_disk(home)


def test_readers_share_a_mirror(fleet, home):
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(fleet.chains, ["auditor"] * 4))
    assert seen == [seen[0]] * 4
    assert (on_disk(seen[0][0].home), seen[0][0].faults) == (on_disk(home), ())


def test_damage_reaches_verify(fleet, home):
    for number, statement in enumerate(DAMAGE):
        fleet.sql(statement)
        with pytest.raises(BadRecord):
            verify(fleet.chains(f"reader{number}")[0].home)
        assert fleet.chains("a", recheck=True)[0].faults, statement
        fleet.sql("DELETE FROM log_receipts")
        fleet.ship("a")
        shutil.rmtree(home / "fleet")


def test_a_recheck_judges_what_the_database_holds_now(fleet, home):
    for statement in [*DAMAGE, *UNSEEN_BY_A_NEWCOMER, "UPDATE log_files SET content = 'x'"]:
        assert not fleet.chains(recheck=True)[0].faults
        fleet.sql(statement)
        assert "after it was mirrored" in fleet.chains(recheck=True)[0].faults[0], statement
        fleet.sql("DELETE FROM log_receipts; DELETE FROM log_files")
        fleet.ship("a")


@pytest.mark.parametrize("statement", UNSEEN_BY_A_NEWCOMER)
def test_a_replica_misses_what_it_has_shipped(fleet, home, statement):
    fleet.sql(statement)
    assert "up to seq 9 were shipped" in fleet.chains("a")[0].faults[0]


def test_names_from_the_database_are_never_paths(fleet, home):
    fleet.sql("INSERT INTO log_files SELECT id, '../../../escaped', 'x' FROM log_chains")
    fleet.sql("INSERT INTO log_receipts SELECT '../../../escaped', seq, line FROM log_receipts")
    found = fleet.chains()
    assert fleet.chains() == found
    assert [len(chain.faults) for chain in found] == [1, 1]
    assert all(chain.home.parent == found[0].home.parent for chain in found)
    assert not list(fleet.root.rglob("escaped"))


def test_a_row_at_no_possible_seq_is_reported(fleet, home):
    fleet.sql("INSERT INTO log_receipts SELECT id, 0, 'x' FROM log_chains")
    assert "impossible seq 0" in fleet.chains()[0].faults[0]


def test_the_local_chain_is_listed_once_shipped_or_not(fleet, home):
    fleet.write("a", 1)
    assert [(chain.home, chain.is_local, chain.faults) for chain in fleet.chains("a")] == [(home, True, ())]
    fleet.write("b", 1)
    assert sorted(chain.is_local for chain in fleet.chains("b")) == [False, True]


def test_rows_that_a_pruning_covers_may_be_deleted(fleet, home):
    through = prune(home, max_bytes=1500).through
    fleet.ship("a")
    fleet.sql("DELETE FROM log_receipts WHERE seq <= %s", through)
    assert verify(fleet.chains()[0].home).pruned.through == through


def test_a_reader_makes_no_tables(fleet):
    assert fleet.chains() == []
    assert not fleet.sql("SELECT FROM pg_namespace WHERE nspname = 'gatewright'")


def test_a_database_that_is_down_is_not_answered_for(fleet, home, postgres):
    fleet.chains()
    with postgres.stopped(), pytest.raises(LogError, match=r"database at 127\.0\.0\.1.* cannot be used"):
        fleet.chains()
