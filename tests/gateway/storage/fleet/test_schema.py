"""The tables of the fleet's log, across versions."""

from pathlib import Path

import pytest

from gatewright.audit import LogError, verify, vouched_key

GOLDEN = Path(__file__).with_name("golden")


@pytest.fixture
def earlier(fleet):
    fleet.sql((GOLDEN / "postgres-v1.sql").read_text())
    fleet.use_key(b"1" * 44)
    return fleet


def test_a_log_of_version_1_is_read_and_joined(earlier):
    earlier.join("two").close()
    [one] = [chain for chain in earlier.chains() if chain.name == "one"]
    assert verify(one.home, key=vouched_key(one.home, GOLDEN / "v1" / "fleet.pub")).receipts == 3


def test_a_log_of_a_newer_version_is_refused(earlier):
    earlier.sql("UPDATE versions SET version = 999")
    with pytest.raises(LogError, match="newer Gatewright"):
        earlier.chains()
