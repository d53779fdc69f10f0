"""The door goes through a company's proxy, and trusts its authority."""

import select
import socket

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.company import CompanyProxies
from gatewright.gateway.doors.egress.hosts import Target
from gatewright.gateway.doors.egress.registries import basic
from support.sites import Site
from support.wire import PATIENCE


def tunnel_to(proxy, site, login):
    """Has `proxy` join each CONNECT that has the login to `site`."""

    class Handler(proxy.RequestHandlerClass):
        def do_CONNECT(self):
            proxy.seen.append(self.path)
            self.close_connection = True
            if self.headers["Proxy-Authorization"] != login:
                self.send_error(407)
                return
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(site.server_address) as far:
                other = {far: self.connection, self.connection: far}
                while ready := select.select(other, [], [], PATIENCE)[0]:
                    data = ready[0].recv(1 << 16)
                    if not data:
                        return
                    other[ready[0]].sendall(data)

    proxy.RequestHandlerClass = Handler


def test_requests_go_through_it_with_its_login_and_its_authority(user, open_door, site):
    names = {"a.test": None, "inside.test": ["10.1.2.3"]}
    with Site(user.root / "company", "a.test") as behind:
        tunnel_to(site, behind, basic("ada", "p@ss"))
        user.env["NODE_EXTRA_CA_CERTS"] = str(behind.authority)
        user.env["HTTPS_PROXY"] = user.env["http_proxy"] = f"ada:p%40ss@{site.host}"
        door = open_door("*", names=names)
        assert door.ask("https://a.test/").data == b"hello"
        assert behind.seen[0].headers["Proxy-Authorization"] is None
        assert door.ask("https://inside.test/").status == 403
        assert door.ask("http://a.test/plain").status == 200
        assert (site.seen[0], site.seen[1].path, len(site.seen)) == (
            "a.test:443",
            "http://a.test:80/plain",
            2,
        )
        user.env["HTTPS_PROXY"] = site.url
        assert b"upstream proxy answered 407" in open_door("*", names=names).ask("https://a.test/").data


@pytest.mark.parametrize(
    ("host", "is_direct"),
    [
        *((host, True) for host in ("a.test", "x.a.test", "b.test", "c.test", "10.1.2.3", "localhost")),
        *((host, False) for host in ("xa.test", "d.test", "11.1.2.3")),
    ],
)
def test_no_proxy_is_read_as_other_programs_read_it(host, is_direct):
    direct = "A.test, .b.test,c.test:443,d.test:80,10.0.0.0/8,"
    proxies = CompanyProxies({"HTTPS_PROXY": "proxy.test:3128", "NO_PROXY": direct})
    assert (proxies.of("https", Target(host, 443)) is None) == is_direct


def test_a_proxy_that_cannot_be_used_is_named():
    with pytest.raises(UsageError, match="HTTPS_PROXY must be"):
        CompanyProxies({"https_proxy": "socks5://proxy.test"})
