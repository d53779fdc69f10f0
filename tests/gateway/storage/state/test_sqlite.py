"""The embedded database: a private file, which later versions can read."""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest

from gatewright.detectors import Finding
from gatewright.gateway.storage.state import SessionRecord, StateError, Store
from gatewright.gateway.storage.state.limits import Claim
from gatewright.gateway.storage.state.tokens import Token, digest_of

NOW = 1_800_000_000


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path, clock=lambda: NOW)) as opened:
        yield opened


def test_its_files_are_private(store, tmp_path):
    store.view("a", "s")
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_a_deleted_file_is_not_used_any_more(store, tmp_path):
    store.view("a", "s")
    for file in tmp_path.iterdir():
        file.unlink()
    with closing(Store(tmp_path, clock=lambda: NOW)) as other:
        other.note("a", ["secret"], "s/read", done=False)
        store.refresh()
        assert store.view("a", "s").labels == {"secret"}


def test_state_of_version_1_is_read(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.executescript((Path(__file__).parent / "golden/v1.sql").read_text())
    assert store.sessions() == [
        SessionRecord("monday", NOW, NOW, {"injected": "web/fetch"}, ["web/fetch"], 2.0, True)
    ]
    assert store.passages.recall(["monday"]) == [("prose", "prose", "an earlier result", "", "0000000000")]
    assert store.traces.recall("monday") == [(1, 16, 2)]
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


def test_a_destination_of_version_2_keeps_its_digest(store, tmp_path):
    by_person = 1 << 60
    with closing(sqlite3.connect(tmp_path / "state.db")) as db, db:
        for sample in ("v1.sql", "v2.sql"):
            db.executescript((Path(__file__).parent / "golden" / sample).read_text())
        db.execute("INSERT INTO origins VALUES ('monday', ?, 'person')", [0x0123456789ABCDE | by_person])
    assert [each.keys for each in store.passages.recall(["monday"], ["user"])] == ["0123456789"]


def test_state_of_a_newer_version_is_refused(store, tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(StateError, match="newer Gatewright"):
        store.view("a", "s")
