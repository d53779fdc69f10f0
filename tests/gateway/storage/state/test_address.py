"""The setting that names the database, which may hold a password."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.storage.state.postgres.address import FILE_VARIABLE, VARIABLE, configured_url
from gatewright.gateway.storage.state.postgres.connection import place

URL = "postgresql://ada:hunter2@127.0.0.1/state"


@pytest.mark.parametrize(
    "url",
    [
        "mysql://ada:hunter2@127.0.0.1/state",
        "sqlite:///hunter2.db",
        "host=127.0.0.1 password=hunter2",
        "postgresql://ada:a@hunter2@127.0.0.1/state",
        "postgresql://ada:a/hunter2@127.0.0.1/state",
        "postgresql://ada:hunter2%zz@127.0.0.1/state",
        "postgresql://ada:hunter2/state",
        "postgresql://ada:hunter2@[::1/state",
        f"{URL}?nonsense=1",
        f"{URL}?sslmode=sometimes",
        f"{URL}?connect_timeout=soon",
    ],
)
def test_a_malformed_url_is_a_usage_error_that_does_not_repeat_it(url, monkeypatch, tmp_path):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path))
    monkeypatch.setenv(VARIABLE, url)
    with pytest.raises(UsageError, match=VARIABLE) as refusal:
        storage.open_store()
    assert "hunter2" not in str(refusal.value)


@given(st.text("@/?:#%&=[], 15", max_size=5), st.text("@/?:#%&=[], 15", max_size=3))
def test_no_unescaped_password_ends_up_in_the_place_that_messages_name(before, after):
    try:
        shown = place(f"postgresql://ada:{before}hunter2{after}@127.0.0.1/state")
    except UsageError as error:
        shown = str(error)
    assert "hunter2" not in shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_url_is_read_from_a_file_however_it_was_saved(encoding, monkeypatch, tmp_path):
    text = f"# Production\r\n{URL.replace('postgresql', 'Postgres')} \r\n"
    (file := tmp_path / "url").write_bytes(text.encode(encoding))
    monkeypatch.setenv(FILE_VARIABLE, str(file))
    assert configured_url() == URL


def test_a_file_that_is_missing_empty_or_contradicted_is_no_fall_back(monkeypatch, tmp_path):
    monkeypatch.setenv(FILE_VARIABLE, str(file := tmp_path / "url"))
    with pytest.raises(UsageError, match="cannot be read"):
        configured_url()
    file.touch()
    with pytest.raises(UsageError, match="must hold one URL"):
        configured_url()
    monkeypatch.setenv(VARIABLE, URL)
    with pytest.raises(UsageError, match="both set"):
        configured_url()
