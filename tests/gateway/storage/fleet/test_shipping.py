import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from gatewright.audit import BadRecord, Log, prune, verify
from gatewright.gateway.cli import main
from gatewright.gateway.storage.fleet import batches, database, unshipped
from gatewright.gateway.storage.fleet.shipping import ChainForkError, Shipment
from support.fleet import on_disk


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 1000)


def test_lines_arrive_exactly_and_once(fleet, small_batches):
    home = fleet.write("a", 20, text="é\t\\\n\0")
    assert unshipped(home) == 20
    assert (fleet.ship("a"), fleet.ship("a"), unshipped(home)) == (20, 0, 0)
    fleet.write("a", 3)
    assert fleet.ship("a") == 3
    assert fleet.stored() == on_disk(home)


def test_shippers_of_one_home_share_the_work(fleet, small_batches):
    home = fleet.write("a", 100)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(fleet.ship, "aaaa")) == 100
    assert fleet.stored() == on_disk(home)


def test_a_commit_whose_answer_is_lost_is_not_repeated(fleet, small_batches):
    home = fleet.write("a", 10)
    with closing(database.open_for_writing(fleet.url)) as connection:
        execute = connection.execute

        def lose_the_answer(statement, *values, **options):
            answer = execute(statement, *values, **options)
            if statement == "COMMIT":
                raise psycopg.OperationalError
            return answer

        connection.execute = lose_the_answer
        with pytest.raises(psycopg.OperationalError):
            Shipment(home, "a").send_batch(connection)
    assert 0 < fleet.ship("a") < 10
    assert fleet.stored() == on_disk(home)


def test_a_restored_database_is_filled_again(fleet):
    home = fleet.write("a", 10)
    fleet.ship("a")
    fleet.sql("DELETE FROM log_receipts WHERE seq > 4; DELETE FROM log_files")
    assert fleet.ship("a") == 6
    assert verify(fleet.chains()[0].home).head == verify(home).head


def test_a_torn_line_waits_for_its_recovery(fleet):
    home = fleet.write("a", 2)
    with max(home.glob("receipts/*.jsonl")).open("ab") as segment:
        segment.write(b'{"half')
    assert fleet.ship("a") == 2
    fleet.write("a", 1)
    assert fleet.ship("a") == 2
    assert verify(fleet.chains()[0].home).recoveries == 1


@pytest.mark.parametrize("more", [1, 3, 6])
def test_a_cloned_home_is_reported_and_overwrites_nothing(fleet, more):
    home = fleet.write("a", 2)
    shutil.copytree(home, fleet.root / "clone")
    fleet.write("a", 3)
    fleet.ship("a")
    assert fleet.ship("clone") == 0  # only behind
    clone = fleet.write("clone", more)
    with pytest.raises(ChainForkError):
        fleet.ship("clone")
    assert fleet.stored() == on_disk(home)
    assert unshipped(clone) == 2 + more
    assert "forked: replica 'clone'" in fleet.chains()[0].faults[0]


def test_a_home_that_was_rotated_and_pruned_before_it_joined_verifies(fleet):
    home = fleet.write("a", 7)
    for _ in range(2):
        with closing(Log(home)) as log:
            log.rotate()
        fleet.write("a", 7)
    removal = prune(home, max_bytes=3500)
    fleet.ship("a")
    (chain,) = fleet.chains(recheck=True)
    copy = verify(chain.home)
    assert (copy.head, copy.pruned.through, len(copy.keys)) == (verify(home).head, removal.through, 3)
    assert not chain.faults


def test_receipts_lost_on_both_sides_are_a_gap(fleet):
    home = fleet.write("a", 2)
    fleet.ship("a")
    prune(fleet.write("a", 12), max_bytes=1000)
    assert fleet.ship("a") > 0
    assert unshipped(home) == 0
    with pytest.raises(BadRecord, match="seq 3: the segment is named for"):
        verify(fleet.chains()[0].home)


def test_prune_keeps_what_is_unshipped(fleet, monkeypatch, capsys):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home := fleet.write("a", 7)))
    fleet.ship("a")
    fleet.write("a", 20)
    monkeypatch.delenv("GATEWRIGHT_DATABASE_URL")  # as in a cron job
    assert main(["audit", "prune", "--max-size", "1B", "--json"]) == 0
    said = capsys.readouterr()
    assert 0 < json.loads(said.out)["through"] <= 7
    assert "cannot be pruned" in said.err

    monkeypatch.setenv("GATEWRIGHT_DATABASE_URL", fleet.url)
    assert main(["audit", "prune", "--max-size", "1B"]) == 0
    assert verify(home).pruned.through > 20
    assert verify(fleet.chains()[0].home).receipts == verify(home).last_seq
    assert not fleet.chains("a", recheck=True)[0].faults


def test_prune_keeps_the_only_copy_of_a_deleted_row(fleet, monkeypatch, capsys):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(home := fleet.write("a", 9)))
    fleet.ship("a")
    fleet.sql("DELETE FROM log_receipts WHERE seq = 2")
    assert main(["audit", "prune", "--max-size", "1B"]) == 2
    assert "lacks 1 of the receipts" in capsys.readouterr().err
    assert verify(home).receipts == 9


def test_a_dead_replicas_disk_is_shipped_without_its_secrets(fleet, capsys):
    home = fleet.write("a", 5)
    for secret in home.glob("keys/*.key"):
        secret.unlink()
    assert main(["audit", "ship", str(home), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"sent": 5, "through": 5}
    assert main(["audit", "ship", str(home / "typo")]) == 2


def test_a_short_command_ships_when_it_ends_and_no_secret_goes(fleet):
    with closing(fleet.join("a")) as log:
        log.append("halt", {})
    assert fleet.stored() == on_disk(fleet.home("a"))
    assert [name[-4:] for (name,) in fleet.sql("SELECT name FROM log_files")] == [".pub"]
    assert [(chain.name, chain.standing) for chain in fleet.chains()] == [("a", "closed")]
