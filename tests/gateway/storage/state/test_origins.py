"""What a session has met can be stored before anything else is known of that session."""

import pytest

from gatewright.gateway.storage.state.provenance import MAX_ORIGINS, Trace


@pytest.fixture
def provenance(open_store):
    return open_store().provenance


def test_origins_begin_their_session_and_the_first_stands(provenance):
    provenance.add_origins("new", {1: "prose"}, overflowed=False)
    provenance.add_origins("new", {1: "field", 2: "person"}, overflowed=False)

    assert provenance.origins("new", [1, 2]) == ({1: "prose", 2: "person"}, MAX_ORIGINS - 2)


def test_traces_begin_their_session(provenance):
    provenance.add_traces("new", [Trace(1, 20, 3)])

    assert provenance.traces("new") == [Trace(1, 20, 3)]


def test_digests_of_any_size_and_number_come_back(provenance):
    origins = dict.fromkeys([-(1 << 63), (1 << 63) - 1, *range(450)], "prose")
    provenance.add_origins("s", origins, overflowed=False)

    assert provenance.origins("s", [*origins, 999]) == (origins, MAX_ORIGINS - 452)
    assert provenance.origins("s", []) == ({}, MAX_ORIGINS - 452)
    assert provenance.origins("other", [1]) == ({}, MAX_ORIGINS)
