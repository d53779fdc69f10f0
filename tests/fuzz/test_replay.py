"""Each fuzz target on its seeds and on all that fuzzing has found, without atheris."""

import pytest

from fuzz import corpus


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for name, value in corpus.environment(folder := tmp_path.resolve()).items():
        monkeypatch.setenv(name, value)
    return folder


@pytest.mark.parametrize("name", corpus.NAMES)
def test_the_seeds_pass_and_some_reach_the_oracle(name, scratch):
    judged = [corpus.target(name).check(seed, scratch) for seed in corpus.seeds(name)]
    assert any(judged)


@pytest.mark.parametrize(
    "find",
    [find for name in corpus.NAMES for find in corpus.finds(name)],
    ids=lambda find: f"{find.parent.name}/{find.name}",
)
def test_what_was_found_stays_fixed(find, scratch):
    corpus.target(find.parent.name).check(find.read_bytes(), scratch)
