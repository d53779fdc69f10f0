from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gatewright.audit import Log, LogError, Unvouched, verify, vouched_key
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli import main
from gatewright.gateway.storage.fleet.key_file import configured_keys
from support.wire import wait_until

ONE, OTHER = b"1" * 44, b"2" * 44
GOLDEN = Path(__file__).with_name("golden") / "v1"


@pytest.fixture
def keys_from(tmp_path, monkeypatch):
    def read(data):
        (tmp_path / "key").write_bytes(data)
        monkeypatch.setenv("GATEWRIGHT_KEY_FILE", str(tmp_path / "key"))
        return configured_keys()

    return read


def digest(fleet, name):
    with closing(fleet.join(name)) as log:
        return log.digest(b"x")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(min_size=32, max_size=64))
def test_a_key_is_the_same_however_it_was_saved(keys_from, data):
    text = data.hex()
    forms = [f"{text}\r\n".encode(encoding) for encoding in ("ascii", "utf-8-sig", "utf-16")]
    assert {keys_from(form) for form in forms} == {keys_from(text.encode())}
    assert keys_from(b"\x80" + data) == keys_from(b"\x80" + data + b"\n")


@pytest.mark.parametrize("data", [b"", b"x" * 31 + b"\n", b" " * 40, b"\x80" * 31, b"x" * 5000])
def test_a_file_that_is_no_key_is_refused(keys_from, data):
    with pytest.raises(UsageError, match="openssl rand"):
        keys_from(data)


def test_a_kubernetes_secret_is_read(keys_from, tmp_path):
    expected = keys_from(ONE)
    (tmp_path / "key").rename(tmp_path / "..data").chmod(0o440)
    (tmp_path / "key").symlink_to("..data")
    assert configured_keys() == expected


def test_first_starts_agree_and_a_home_used_alone_takes_the_fleets_key(fleet):
    with closing(Log(fleet.home("a"))) as alone:
        own = alone.digest(b"x")
    with ThreadPoolExecutor(4) as pool:
        digests = set(pool.map(digest, [fleet] * 4, "abcd"))
    assert len(digests) == 1
    assert own not in digests


def test_with_a_key_file_the_database_holds_no_secret(fleet):
    fleet.use_key(ONE)
    assert digest(fleet, "a") == digest(fleet, "b")
    assert fleet.sql("SELECT secret FROM log_key") == [(None,)]


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [(ONE, OTHER, "holds another key"), (ONE, None, "is not set here"), (None, ONE, "Unset it")],
)
def test_a_replica_with_another_key_is_refused(fleet, first, second, why):
    fleet.use_key(first)
    digest(fleet, "a")
    fleet.use_key(second)
    with pytest.raises(LogError, match=why):
        fleet.join("b")


def test_a_key_is_not_used_until_the_database_has_confirmed_it(fleet, postgres):
    fleet.use_key(ONE)
    expected = digest(fleet, "a")
    with postgres.stopped():
        right = fleet.join("b")
        fleet.use_key(OTHER)
        wrong = fleet.join("c")
        with pytest.raises(LogError, match="not known yet"):
            right.digest(b"x")
    with closing(right), closing(wrong):
        wait_until(lambda: attempt(right) == expected)
        wait_until(lambda: "holds another key" in attempt(wrong))


def test_a_running_replica_restores_a_lost_key_and_stops_at_a_changed_one(fleet):
    with closing(fleet.join("a", long_lived=True)) as log:
        fleet.sql("DELETE FROM log_key")
        wait_until(lambda: fleet.sql("SELECT id FROM log_key"))
        assert digest(fleet, "b") == log.digest(b"x")
        fleet.sql("UPDATE log_key SET id = 'another'")
        wait_until(lambda: "Restart it" in attempt(log))
        with pytest.raises(LogError, match="Restart it"):
            log.check()


def attempt(log):
    try:
        return log.digest(b"x")
    except LogError as error:
        return str(error)


def test_without_a_database_a_key_file_keys_new_homes_and_refuses_others(keys_from, tmp_path, monkeypatch):
    def opened(name):
        monkeypatch.setenv("GATEWRIGHT_HOME", str(tmp_path / name))
        with closing(storage.open_log()) as log:
            return log.digest(b"x")

    opened("old")
    keys_from(ONE)
    assert opened("a") == opened("b")
    with pytest.raises(LogError, match="another digest key"):
        opened("old")


def test_one_public_key_authenticates_the_fleet_and_exposes_an_inserted_chain(fleet, capsys):
    fleet.use_key(ONE)
    with closing(fleet.join("a")) as log:
        log.rotate()
    assert main(["audit", "key"]) == 0
    (public := fleet.root / "fleet.pub").write_text(capsys.readouterr().out)
    fleet.write("forged", 1)
    fleet.ship("forged")
    genuine, forged = fleet.chains()
    assert verify(genuine.home, key=vouched_key(genuine.home, public)).level == "authentic"
    with pytest.raises(Unvouched):
        vouched_key(forged.home, public)

    (voucher,) = genuine.home.glob("keys/*.voucher")
    borrowed = voucher.read_text().replace(genuine.id, forged.id)
    (forged.home / "keys" / voucher.name.replace(genuine.id, forged.id)).write_text(borrowed)
    (forged.home / "keys" / f"{genuine.id}.pub").write_bytes(
        (genuine.home / f"keys/{genuine.id}.pub").read_bytes()
    )
    with pytest.raises(Unvouched):
        vouched_key(forged.home, public)


def test_the_first_format_still_opens(keys_from, capsys):
    keys = keys_from(ONE)
    assert main(["audit", "key"]) == 0
    assert capsys.readouterr().out == (GOLDEN / "fleet.pub").read_text()
    assert keys.digesting.hex() == "c36649140ab5732d94bb81182aec0e35bbad2a1c924bc2284861ba995c0ed6e2"
    assert verify(GOLDEN, key=vouched_key(GOLDEN, GOLDEN / "fleet.pub")).receipts == 2
