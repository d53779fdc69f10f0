import pytest

from support.fleet import Fleet


@pytest.fixture
def fleet(database_url, tmp_path, monkeypatch):
    return Fleet(database_url, tmp_path, monkeypatch)
