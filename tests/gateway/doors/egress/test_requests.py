import base64
import gzip
import io
import json
import socket
import ssl
import zipfile
import zlib

import pytest

from gatewright.gateway.doors.egress import calls
from gatewright.gateway.doors.egress.messages import MAX_BODY_LENGTH
from support.samples import TOKEN
from support.sites import Site
from support.wire import PATIENCE


def rules(response):
    assert response.status == 403, response.data
    return json.loads(response.headers["Gatewright-Decision"])["rules"]


def tunnel(door, host):
    connection = socket.create_connection(("127.0.0.1", door.port), PATIENCE)
    connection.sendall(f"CONNECT {host} HTTP/1.1\r\n\r\n".encode())
    return connection, connection.recv(4096)


def test_requests_arrive_as_sent_over_one_connection(user, open_door, secure_site):
    connection, _ = open_door(secure_site.host).connect(secure_site.url)
    for method, body in [("GET", None), ("HEAD", None), ("POST", b"\xff\0"), ("GET", iter([b"a", b"b"]))]:
        connection.request(method, "/a%2Fb/../c?d=%20", body, {"Cookie": "id=plum"})
        assert connection.getresponse().read() == (b"" if method == "HEAD" else b"hello")
    connection.close()
    assert [seen.body for seen in secure_site.seen] == [b"", b"", b"\xff\0", b"ab"]
    assert {(s.path, s.headers["Cookie"]) for s in secure_site.seen} == {("/a%2Fb/../c?d=%20", "id=plum")}
    assert secure_site.connections == 1
    effects = [[e["kind"] for e in r["action"]["effects"]] for r in user.receipts("decision")]
    assert effects == [["fetch"], ["fetch"], ["send"], ["send"]]
    assert "plum" not in str(user.receipts())


def test_rules_match_method_and_path(open_door, site):
    rule = "{id: admin, deny: {tool: 'http:*', args: {method: DELETE, path: {glob: /admin/*}}}}"
    door = open_door(site.host, policy=f"default: allow\nrules: [{rule}]")
    for path in ("/admin/a", "//docs/../%61dmin;v=1/a?b"):
        assert rules(door.ask(site.url + path, "DELETE")) == ["admin"]
    assert rules(door.ask(f"{site.url}/admin/a/b", "delete")) == ["admin"]
    assert rules(door.ask(f"{site.url}/admin/a", "POST", X_HTTP_Method_Override="DELETE"))
    assert site.connections == 0
    assert door.ask(f"{site.url}/admin/a").status == 200


def test_nothing_is_dialled_or_looked_up_before_the_verdict(user, open_door, site):
    policy = "default: allow\nrules: [{id: barred, deny: {host: b.example}}]"
    door = open_door("b.example", policy=policy)
    assert b"not listed" in door.ask(site.url).data
    assert rules(door.ask("http://a.example/")) == ["gatewright/network"]
    assert rules(door.ask("http://b.example/")) == ["barred"]
    for host, status in [(site.host, b" 403 "), ("b.example:443", b" 200 ")]:
        connection, answer = tunnel(door, host)
        connection.close()
        assert status in answer
    assert (door.lookups, site.connections) == ([], 0)
    assert [receipt["verdict"] for receipt in user.receipts("decision")] == ["deny"] * 4


def test_a_name_reaches_loopback_only_if_that_is_listed_and_is_looked_up_once(user, open_door, site):
    url, names = f"http://a.example:{site.server_port}/", {"a.example": ["127.0.0.1"]}
    assert rules(open_door("*", "a.example", names=names).ask(url)) == ["gatewright/network"]
    assert (site.connections, user.receipts("decision")[-1]["verdict"]) == (0, "deny")
    door = open_door("a.example", site.host, names=names)
    assert (door.ask(url).data, door.lookups) == (b"hello", ["a.example"])


@pytest.mark.parametrize(
    ("match", "lists", "status"),
    [
        ("host: 127.0.0.1", True, 200),
        ("host: '{a.example,127.0.0.1}'", True, 200),
        ("host: 127.0.0.1", False, 403),
        ("host: '127.0.0.*'", True, 403),
        ("host: '127.0.0.1:1'", True, 403),
        ("host: 127.0.0.1, effect: send", True, 403),
    ],
)
def test_a_rule_lists_the_host_that_it_spells_out_for_what_it_allows(open_door, site, match, lists, status):
    policy = f"extends: balanced\nrules: [{{id: mine, allow: {{{match}}}}}]"
    assert open_door("*", policy=policy, rules_list_hosts=lists).ask(site.url).status == status


def test_a_host_or_server_name_that_disagrees_is_refused(open_door, site, secure_site):
    door = open_door(site.host, secure_site.host)
    for url in (site.url, secure_site.url):
        assert rules(door.ask(url, Host="a.example")) == ["gatewright/request"]
    for name, target in [("a.example", "/"), ("127.0.0.1", "https://a.example/")]:
        with door.context.wrap_socket(tunnel(door, secure_site.host)[0], server_hostname=name) as connection:
            connection.sendall(f"GET {target} HTTP/1.1\r\nHost: {secure_site.host}\r\n\r\n".encode())
            assert b" 403 " in connection.recv(4096)
    assert site.connections == secure_site.connections == 0


def test_other_protocols_and_raw_tunnels_are_refused(user, open_door, site):
    door = open_door(site.host)
    assert rules(door.ask(site.url, Upgrade="SPDY/3.1", Connection="Upgrade")) == ["gatewright/request"]
    with tunnel(door, site.host)[0] as connection:
        connection.sendall(b"SSH-2.0-test\r\n")
        assert connection.recv(4096) == b""
    assert [r["rules"] for r in user.receipts("decision")] == [["gatewright/request"]] * 2
    assert site.connections == 0


def test_plain_http_in_a_tunnel_is_judged(user, open_door, site):
    with tunnel(open_door(site.host), site.host)[0] as connection:
        connection.sendall(f"GET /a HTTP/1.1\r\nHost: {site.host}\r\n\r\n".encode())
        assert b" 200 " in connection.recv(4096)
    assert user.receipts("decision")[0]["action"]["arguments"]["url"] == f"{site.url}/a"


def test_http2_is_not_offered(open_door, secure_site):
    door = open_door(secure_site.host)
    door.context.set_alpn_protocols(["h2", "http/1.1"])
    with door.context.wrap_socket(
        tunnel(door, secure_site.host)[0], server_hostname="127.0.0.1"
    ) as connection:
        assert connection.selected_alpn_protocol() == "http/1.1"


def test_upstream_certificates_are_verified(user, open_door, secure_site):
    with Site(user.root / "other") as stranger, Site(user.root / "site", "a.example") as misnamed:
        door = open_door("127.0.0.1")
        for each in (stranger, misnamed):
            response = door.ask(each.url)
            assert (response.status, each.seen) == (502, [])
            assert b"certificate was not accepted" in response.data


@pytest.mark.parametrize("place", ["read", "Authority.leaf"])
def test_an_exception_in_the_door_refuses(open_door, secure_site, monkeypatch, place):
    def broken(*_):
        raise RuntimeError

    if place == "read":
        connection, _ = open_door(secure_site.host).connect(secure_site.url)
        connection.connect()
        monkeypatch.setattr(calls, "read", broken)
        connection.request("GET", "/")
        assert connection.getresponse().status == 403
        connection.close()
    else:
        monkeypatch.setattr("gatewright.gateway.doors.egress.authority.Authority._leaf", broken)
        with pytest.raises((ssl.SSLError, ConnectionError)):
            open_door(secure_site.host).ask(secure_site.url)
    assert secure_site.connections == 0


def test_what_is_too_large_or_cannot_be_read_is_refused(open_door, site):
    door, large = open_door(site.host), bytes(MAX_BODY_LENGTH + 1)
    for body, headers in [
        (None, {"Content_Length": str(len(large))}),
        (large, {}),
        (iter([large]), {}),
        (gzip.compress(large), {"Content_Encoding": "gzip"}),
        (b"abc", {"Content_Encoding": "br"}),
    ]:
        assert rules(door.ask(site.url, "POST", body, **headers)) == ["gatewright/request"]
    with pytest.raises(ConnectionError):
        door.ask(site.url, Padding="a" * (1 << 20))
    assert site.connections == 0


def test_a_secret_that_was_read_cannot_leave_in_any_part(user, open_door, site):
    door, token = open_door(site.host), TOKEN.encode()
    assert door.ask(site.page(b"token: " + token)).status == 200
    escaped = "".join(f"\\u{code:04x}" for code in token)
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("large.txt", "filler " * 200_000)
        archive.writestr(".env", token * 9)
    for path, body, headers in [
        (f"/?q={TOKEN}", None, {}),
        ("/", None, {"X_Note": token.hex()}),
        ("/", None, {"Authorization": b"Basic " + base64.b64encode(b"a:" + token)}),
        ("/", "a=" + "".join(f"%{code:02x}" for code in token), {}),
        ("/", f'["{escaped}"]', {}),
        ("/", gzip.compress(base64.b64encode(token) * 9), {"Content_Encoding": "gzip"}),
        ("/", gzip.compress(token * 9), {}),
        ("/", zipped.getvalue(), {}),
        ("/", b"--form\r\n\r\n%b\r\n--form--" % zipped.getvalue(), {}),
        *(("/", zlib.compress(token * 9, level), {}) for level in (1, 2, 6, 9)),
    ]:
        assert rules(door.ask(site.url + path, "POST", body, **headers)) == ["secret-leaving"]
    assert len(site.seen) == 1
    assert TOKEN not in str(user.receipts())


def test_a_token_from_a_login_goes_back_with_no_exception(open_door, site):
    door = open_door(site.host)
    answer = door.ask(site.page(json.dumps({"access_token": TOKEN}).encode()), "POST", "user=ada")
    assert TOKEN.encode() in answer.data
    assert door.ask(site.url, Authorization=f"Bearer {TOKEN}").status == 200


def test_an_exception_lets_a_login_token_go_back(open_door, site):
    exception = f"{{rule: secret-leaving, when: {{host: '{site.host}'}}}}"
    door = open_door(site.host, policy=f"extends: balanced\nexceptions: [{exception}]")
    door.ask(site.page(json.dumps({"access_token": TOKEN}).encode()))
    assert door.ask(site.url, Authorization=f"Bearer {TOKEN}").status == 200


def test_a_policy_that_requires_vetted_tools_leaves_requests_alone(open_door, site):
    policy = "default: allow\nrules: [{id: vet-first, deny: {flag: unvetted}}]"
    assert open_door(site.host, policy=policy).ask(site.url).status == 200


def test_an_approved_upload_succeeds_once_on_retry(user, open_door, site):
    door = open_door(site.host, policy="default: ask")

    def upload(mark):
        kind = f"multipart/form-data; boundary={mark}"
        return door.ask(site.url, "POST", f"--{mark}\r\n\r\nhi\r\n--{mark}--", Content_Type=kind, X_Try=mark)

    approval = json.loads(upload("a" * 16).headers["Gatewright-Decision"])["approval"]
    assert user.cli("approvals", "allow", approval).returncode == 0
    assert [upload(letter * 16).status for letter in "bc"] == [200, 403]


def test_a_secret_sent_as_the_method_is_refused_and_not_recorded(user, open_door, site):
    assert rules(open_door(site.host).ask(site.url, TOKEN)) == ["gatewright/request"]
    assert TOKEN.lower() not in str(user.receipts()).lower()


def test_an_empty_chunked_body_arrives_with_a_length(open_door, site):
    open_door(site.host).ask(site.url, "POST", iter(()))
    assert site.seen[0].headers["Content-Length"] == "0"
