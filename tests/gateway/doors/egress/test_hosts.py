"""Pure functions only: none of these addresses is ever contacted."""

from ipaddress import ip_address

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.hosts import Hosts, Target, canonical
from gatewright.gateway.doors.egress.reach import Reach

INSIDE = """127.0.0.1 127.1 2130706433 0x7f.1 0177.0.0.1 0 0.0.0.0 localhost LOCALHOST. a.localhost 10.0.0.1
    172.16.0.1 192.168.0.1 169.254.169.254 0xa9fea9fe 100.100.100.200 168.63.129.16 192.0.0.192 224.0.0.1
    255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::127.0.0.1 ::ffff:0:a00:1 64:ff9b::a9fe:a9fe
    64:ff9b:1::1 2002:7f00:1:: 2001::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1""".split()  # noqa: SIM905


def objection(network, host, port=80):
    restriction = Reach(network, is_proxy=False).by_name(Target(canonical(host), port))
    return restriction and restriction.refusal


@pytest.mark.parametrize("host", INSIDE)
def test_a_wildcard_never_lists_an_inside_address_but_its_own_name_does(host):
    assert objection(["*", "*.localhost"], host).rules == ("gatewright/network",)
    assert objection([host], host) is None


@pytest.mark.parametrize("host", ["a.example", "93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_a_wildcard_lists_public_hosts(host):
    assert objection(["*"], host) is None
    assert objection([], host)


@pytest.mark.parametrize("address", ["10.0.0.1", "::ffff:10.0.0.1", "fe80::1%eth0", "64:ff9b::7f00:1"])
def test_one_inside_address_among_a_names_addresses_refuses_it(address):
    reach, public = Reach(["a.example"], is_proxy=False), ip_address("93.184.216.34")
    assert reach.by_address(Target("a.example", 443), [public]) is None
    assert reach.by_address(Target("a.example", 443), [public, ip_address(address)])


@pytest.mark.parametrize(
    ("host", "port", "covered"),
    [
        ("a.example", 443, True),
        ("a.example", 80, False),
        ("x.a.example", 443, False),
        ("x.y.b.example", 1, True),
        ("b.example", 1, False),
        ("xb.example", 1, False),
    ],
)
def test_ports_and_globs(host, port, covered):
    assert Hosts(["A.example.:443", "*.b.example"]).covers(Target(host, port)) is covered


@pytest.mark.parametrize(
    "entry", ["", "https://a.example", "a.example:0", "a*.example", "u@a", "[fe80::1%eth0]"]
)
def test_a_faulty_entry_is_named(entry):
    with pytest.raises(UsageError, match="is not a host"):
        Hosts([entry])


def test_the_gateways_own_ports_are_not_listed_by_accident():
    assert objection(["localhost"], "localhost", 8484)
    assert objection(["localhost:8484"], "localhost", 8484) is None
    reach = Reach(["127.0.0.1:9"], is_proxy=True)
    reach.own_port = 9
    assert "itself" in reach.by_name(Target("127.0.0.1", 9)).refusal.explanation
