"""What only a shared database has to get right: outages, locks, clocks and its schema."""

import random
import time
from contextlib import ExitStack, closing
from decimal import Decimal
from pathlib import Path

import psycopg
import pytest

from gatewright.detectors import Finding
from gatewright.gateway.storage.state import SessionRecord, StateError, Store
from gatewright.gateway.storage.state.limits import Claim, Reservation
from gatewright.gateway.storage.state.postgres import connection, connector, database
from gatewright.gateway.storage.state.postgres.connection import Connection, connect
from gatewright.gateway.storage.state.postgres.database import PostgresDatabase
from gatewright.gateway.storage.state.postgres.migration import migrate, version
from gatewright.gateway.storage.state.postgres.schema import PART, STEPS
from gatewright.gateway.storage.state.tokens import Token
from support.postgres import PASSWORD

GOLDEN = Path(__file__).parent / "golden/postgres-v1.sql"
NOW = 1_800_000_000
ONE_A_MINUTE = [Claim("calls", "calls", "s", "ada", Decimal(1), Decimal(1), 60_000)]


@pytest.fixture
def replica(database_url):
    with ExitStack() as stack:
        yield lambda url=database_url, **options: stack.enter_context(
            closing(Store(PostgresDatabase(url), **options))
        )


def eventually(step):
    for _ in range(400):
        try:
            return step()
        except StateError:
            time.sleep(0.02)
    return step()


def test_a_decision_is_one_statement(replica, monkeypatch):
    (store := replica()).view("s", "notes")
    statements, execute = [], Connection.execute
    monkeypatch.setattr(Connection, "execute", lambda *a, **k: statements.append(a) or execute(*a, **k))
    store.view("s", "notes")
    store.pins.held("notes")
    assert len(statements) == 1


def test_a_restart_costs_no_call(replica, postgres):
    reader, writer = replica(), replica()
    for store in (reader, writer):
        store.check()
    postgres.restart(crash=True)
    writer.note("s", ["secret"], "notes/read", done=False)
    assert reader.view("s", "notes").labels == {"secret"}


def test_nothing_is_answered_from_memory_while_it_is_down(replica, postgres):
    (early := replica()).view("s", "notes")
    with postgres.stopped():
        late = replica()
        for step in (lambda: early.view("s", "notes"), lambda: early.halt("s"), late.check):
            with pytest.raises(StateError, match=r"PostgreSQL database at 127\.0\.0\.1.* cannot be used"):
                step()
    assert eventually(lambda: early.view("s", "notes")) == eventually(lambda: late.view("s", "notes"))


def test_calls_share_one_attempt_to_reach_a_frozen_database(replica, postgres, monkeypatch):
    (store := replica()).view("s", "notes")
    attempts = []
    monkeypatch.setattr(database, "connect", lambda url: attempts.append(url) or connect(url))
    with postgres.frozen(), monkeypatch.context() as patch:
        patch.setattr(database, "READ_SECONDS", 0.2)
        for _ in range(50):
            with pytest.raises(StateError, match="has not answered"):
                store.view("s", "notes")
    assert len(attempts) == 1
    eventually(store.check)


def test_a_database_that_is_frozen_from_the_start_is_given_up_on(replica, postgres, monkeypatch):
    store = replica()
    with postgres.frozen(), monkeypatch.context() as patch:
        patch.setattr(connector, "USUAL_SECONDS", 0.1)
        with pytest.raises(StateError, match="does not answer"):
            store.check()
    eventually(store.check)


def test_a_stalled_replica_holds_up_only_its_own_scope_and_not_for_long(replica, monkeypatch):
    stalled, other = replica(), replica()
    other.check()

    def stall():
        with stalled.pins.board("notes") as board:
            board.admit([("add", "digest")])
            with other.pins.board("notes"):
                pass

    with stalled.pins.board("notes"):
        other.note("s", ["private"], "notes/read", done=True)
    monkeypatch.setattr(connection, "IDLE_SECONDS", 0.5)
    with pytest.raises(StateError, match=r"idle-in-transaction|closed the connection"):
        stall()
    assert stalled.pins.admitted("notes") == set()


def test_a_commit_whose_answer_is_lost_is_refused_and_not_repeated(replica, monkeypatch):
    store, execute = replica(), Connection.execute
    store.check()

    def losing(self, query, *args, **options):
        cursor = execute(self, query, *args, **options)
        if query == "COMMIT":
            raise psycopg.OperationalError("server closed the connection unexpectedly")
        return cursor

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "execute", losing)
        with pytest.raises(StateError):
            store.limits.reserve(ONE_A_MINUTE)
    assert [short.used for short in store.limits.reserve(ONE_A_MINUTE)] == [1]


def test_a_replica_whose_clock_is_ahead_frees_no_budget(replica, monkeypatch):
    assert isinstance(replica().limits.reserve(ONE_A_MINUTE), Reservation)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not isinstance(replica().limits.reserve(ONE_A_MINUTE), Reservation)


def test_the_encoding_and_isolation_of_the_database_do_not_matter(replica, postgres):
    url = postgres.new_database("ENCODING LATIN1 TEMPLATE template0")
    postgres.administer(
        f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_isolation = serializable"
    )
    store, names = replica(url), ["😀", "\ud83d\ude00", "\ud83d", "?", "\ufffd"]
    for name in names:
        store.halt(name)
    assert store.halts() == sorted(names)


def test_a_session_name_too_long_for_an_index_is_refused(replica):
    store, name = replica(), random.Random(0).randbytes(4000).hex()
    store.note(name[:2000], ["private"], name, done=True)
    with pytest.raises(StateError, match="too long"):
        store.view(name, "notes")


def test_a_database_that_cannot_be_written_is_not_read(replica, postgres, database_url):
    name = database_url.rpartition("/")[2]
    postgres.administer(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with pytest.raises(StateError, match="read-only"):
        replica().check()


def test_a_wrong_password_is_not_repeated(replica, database_url):
    with pytest.raises(StateError, match="password authentication failed") as refusal:
        replica(database_url.replace(PASSWORD, "wrong-horse")).check()
    assert "wrong-horse" not in str(refusal.value)


def test_a_newer_schema_is_refused(replica, database_url):
    with connect(database_url) as newer:
        migrate(newer, PART, [*STEPS, ["CREATE TABLE gatewright.novelty ()"]])
    with pytest.raises(StateError, match="newer Gatewright"):
        replica().view("s", "notes")


def test_steps_are_applied_once_and_all_or_none(database_url):
    steps = [["CREATE TABLE gatewright.one ()"], ["CREATE TABLE gatewright.two ()"]]
    with connect(database_url) as first, connect(database_url) as second:
        migrate(first, "part", steps[:1])
        with pytest.raises(psycopg.errors.SyntaxError):
            migrate(first, "part", [*steps, ["nonsense"]])
        assert version(second, "part", steps) == 1
        migrate(second, "part", steps)
        assert version(second, "part", steps) == 2


def test_state_of_version_1_is_read(replica, database_url):
    with connect(database_url) as old:
        old.execute(GOLDEN.read_text())
    store = replica(clock=lambda: NOW)
    assert store.sessions() == [
        SessionRecord("monday", NOW, NOW, {"injected": "web/fetch"}, ["web/fetch"], 2.0, True)
    ]
    assert store.passages.recall(["monday"]) == [("prose", "prose", "an earlier result", "", "0000000000")]
    assert store.traces.recall("monday") == [(1, 16, 2)]
    assert [(a.digest, a.subject.rules) for a in store.approvals.pending()] == [("action", ("check",))]
    assert [(pin.name, pin.held.definition.digest) for pin in store.pins.every()] == [("maths/add", "d2")]
    assert store.pins.admitted("maths") == {("add", "d1")}
    assert [short.used for short in store.limits.reserve(ONE_A_MINUTE)] == [1]
    assert store.view("monday", "maths").flagged == {"add": (("injection", "ab" * 12),)}
    assert store.verdicts("model", ["digest"]) == {"digest": (Finding("injection", "order", 4, 90, 0.75),)}
    assert store.tokens.find("digest") == Token("1d", "ada", frozenset({"groups=admin"}), NOW, None)
