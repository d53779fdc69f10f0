"""The store: shared between processes, bounded, and readable by later versions."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from detectors import Finding
from gateway.state import SessionRecord, StateError, Store, View
from gateway.state import store as sqlite
from gateway.state.limits import Claim
from gateway.state.tokens import Token, digest_of

WRITER = """
import pathlib, sys
from gateway.state import Store
print(flush=True), sys.stdin.read()
store = Store(pathlib.Path(sys.argv[1]))
for n in range(10):
    store.view("shared", "s")
    store.note("shared", ["private"], f"s/{sys.argv[2]}-{n}", done=True)
"""


class Clock:
    now = 1_800_000_000

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    with closing(Store(tmp_path, clock=clock)) as opened:
        yield opened


def test_processes_that_start_at_once_lose_nothing(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path]
    writers = [
        subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for n in range(6)
    ]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 6
    with closing(Store(tmp_path)) as store:
        assert len(store.view("shared", "s").did) == 60
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_a_view_is_kept_until_someone_writes(store, tmp_path, clock):
    first = store.view("a", "s")
    assert store.view("a", "s") is first
    with closing(Store(tmp_path, clock=clock)) as other:
        other.note("a", ["secret"], "s/read", done=True)
    assert store.view("a", "s") == View(frozenset({"secret"}), frozenset({"s/read"}), {})
    store.reset("a")
    assert store.view("a", "s") == View(frozenset(), frozenset({"s/read"}), {})


def test_only_an_idle_session_expires(store, clock):
    for name in ("idle", "busy"):
        store.note(name, ["injected"], "s/read", done=False)
    for _ in range(3):
        clock.now += sqlite.KEEP_SECONDS // 2
        assert store.view("busy", "s").labels == {"injected"}
    assert [session.name for session in store.sessions()] == ["busy"]
    assert store.view("idle", "s").labels == set()


def test_the_oldest_rows_make_way_but_nothing_done_is_forgotten(store, monkeypatch):
    monkeypatch.setitem(sqlite.MOST_ROWS, "verdicts", 2)
    monkeypatch.setattr(sqlite, "MOST_DONE", 1)
    for digest in "abc":
        store.keep_verdicts("model", {digest: ()})
    assert store.verdicts("model", "abc") == {"b": (), "c": ()}
    assert store.verdicts("another model", "abc") == {}
    store.note("a", [], "s/first", done=True)
    with pytest.raises(StateError, match="different tools"):
        store.note("a", [], "s/second", done=True)
    assert store.view("a", "s").did == {"s/first"}


def test_a_deleted_file_is_not_used_any_more(store, tmp_path, clock):
    store.view("a", "s")
    for file in tmp_path.iterdir():
        file.unlink()
    with closing(Store(tmp_path, clock=clock)) as other:
        other.note("a", ["secret"], "s/read", done=False)
        store.refresh()
        assert store.view("a", "s").labels == {"secret"}


def test_state_of_version_1_is_read(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.executescript((Path(__file__).parent / "golden/v1.sql").read_text())
    assert store.sessions() == [
        SessionRecord("monday", Clock.now, Clock.now, {"injected": "web/fetch"}, ["web/fetch"], 2.0, True)
    ]
    assert store.provenance.origins("monday", [7, 8])[0] == {7: "prose"}
    assert store.provenance.traces("monday") == [(1, 16, 2)]
    assert [(a.digest, a.subject.rules) for a in store.approvals.pending()] == [("action", ("check",))]
    assert [(pin.name, pin.held.definition.digest) for pin in store.pins.every()] == [("maths/add", "d2")]
    [shortfall] = store.limits.reserve(
        [Claim("spend", "sum", "other", "ada", Decimal(1), Decimal(3), 86_400_000)]
    )
    assert shortfall.claim.limit == "spend"
    assert store.view("monday", "maths").flagged == {"add": (("injection", "ab" * 12),)}
    assert store.verdicts("model", ["digest"]) == {"digest": (Finding("injection", "order", 4, 90, 0.75),)}


def test_state_of_version_1_gains_a_table_for_tokens(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.executescript((Path(__file__).parent / "golden/v1.sql").read_text())
    store.tokens.add(token := Token("1d", "ada", frozenset(), 1, None), "digest", sign=lambda: None)
    assert store.tokens.all() == [token]


def test_state_of_version_2_is_read(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        for sample in ("v1.sql", "v2.sql"):
            db.executescript((Path(__file__).parent / "golden" / sample).read_text())
    assert store.tokens.find(digest_of(b"gwt_golden")) == Token(
        "0123456789ab", "ada", frozenset({"groups=admin"}), 1_800_000_000, 1_900_000_000
    )
    assert store.pins.admitted("maths") == {("add", "d1")}


def test_state_of_a_newer_version_is_refused(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(StateError, match="newer Gatewright"):
        store.view("a", "s")
