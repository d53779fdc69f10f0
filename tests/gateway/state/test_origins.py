"""What a session has met can be stored before anything else is known of that session."""

from contextlib import closing

import pytest

from gateway.state.database import Database
from gateway.state.provenance import MOST_ORIGINS, ProvenanceStore, Trace


@pytest.fixture
def provenance(tmp_path):
    with closing(Database(tmp_path / "state.db", fsync=False)) as database:
        yield ProvenanceStore(database)


def test_origins_begin_their_session_and_the_first_stands(provenance):
    provenance.add_origins("new", {1: "prose"}, overflowed=False)
    provenance.add_origins("new", {1: "field", 2: "person"}, overflowed=False)

    assert provenance.origins("new", [1, 2]) == ({1: "prose", 2: "person"}, MOST_ORIGINS - 2)


def test_traces_begin_their_session(provenance):
    provenance.add_traces("new", [Trace(1, 20, 3)])

    assert provenance.traces("new") == [Trace(1, 20, 3)]
