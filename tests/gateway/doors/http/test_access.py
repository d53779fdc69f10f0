"""Who gets past the HTTP door: hosts, origins, stored tokens, rates and TLS."""

import datetime
import json
import random
import ssl
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gatewright.detectors.secrets import mask
from gatewright.errors import UsageError
from gatewright.gateway.doors.http.access import Access, rate_limit
from gatewright.gateway.doors.http.access.refusal import RefusedError
from gatewright.gateway.doors.http.access.site import Site
from gatewright.gateway.system import identity
from support.guarded import bearer, guarded, options, token


@pytest.fixture(autouse=True)
def _scratch(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.chdir(user.work)


def test_with_no_token_yet_strangers_get_401_and_only_probes_are_open(user):
    with guarded() as client:
        for path in ("/mcp", "/metrics", "/v1/check", "/healthz/x", "/.well-known/oauth-protected-resourceX"):
            answer = client.get(path)
            assert answer.status_code == 401
            assert answer.headers["www-authenticate"].startswith("Bearer ")
        for path in ("/healthz", "/readyz"):
            assert client.get(path, headers={"Host": "pod.cluster.example"}).status_code == 200


def test_a_token_works_and_ends_at_once_and_is_kept_nowhere(user):
    with guarded() as client:
        secret = token(user, "alice", "--claim", "groups=admin", "--claim", "scope=a b")
        seen = client.get("/mcp", headers=bearer(secret)).json()
        assert (seen["principal"], seen["claims"]) == ("alice", ["groups=admin", "scope=a", "scope=b"])
        assert "authorization" not in seen["headers"]
        assert client.get("/mcp", headers={"authorization": f"bearer  {secret}"}).status_code == 200
        assert client.get("/mcp", headers=bearer(secret[:-1])).status_code == 401
        assert client.get("/mcp", params={"access_token": secret}).status_code == 401
        assert client.get("/mcp", headers=[*bearer(secret).items()] * 2).status_code == 400
        listed = json.loads(user.cli("tokens", "list", "--json").stdout)

        with client.stream("GET", "/stream", headers=bearer(secret)) as stream:
            assert user.cli("tokens", "revoke", listed["id"]).returncode == 0
            assert b"last" not in stream.read()

        assert (
            'error="invalid_token"' in client.get("/mcp", headers=bearer(secret)).headers["www-authenticate"]
        )
    assert [(r["event"], r["token"]) for r in user.receipts("token")] == [
        ("created", listed["id"]),
        ("revoked", listed["id"]),
    ]
    assert not any(secret.encode() in file.read_bytes() for file in user.state.rglob("*") if file.is_file())
    assert secret not in mask(f"it is {secret}.")
    assert user.cli("audit", "verify").returncode == 0


def test_a_token_expires(user, monkeypatch):
    secret, later = token(user, "alice", "--expires", "1h"), time.time() + 3601
    with guarded() as client:
        assert client.get("/mcp", headers=bearer(secret)).status_code == 200
        monkeypatch.setattr(time, "time", lambda: later)
        assert "expired" in client.get("/mcp", headers=bearer(secret)).text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("create jwt:alice", "a principal is"),
        ("create a --claim admin", "name=value"),
        ("create a --claim iss=https://login.example", "only a JWT"),
        ("create a --expires soon", "90d"),
        ("revoke nothing", "no token"),
    ],
)
def test_a_bad_command_names_its_fault(user, words, cause):
    done = user.cli("tokens", *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_only_our_names_and_allowed_origins_get_in():
    flags = "--no-auth", "--allow-host", "Gate.example", "--allow-origin", "https://app.example:443/"
    with guarded(*flags) as client:
        port = client.base_url.port
        assert client.get("/metrics").json()["principal"] == identity.principal()
        for host in ("page.example", f"localhost.page.example:{port}", "localhost@page.example", "10.0.0.1"):
            assert client.get("/mcp", headers={"Host": host}).status_code == 403
        for host in (f"LOCALHOST:{port}", f"[::1]:{port}", "gate.example"):
            assert client.get("/mcp", headers={"Host": host}).status_code == 200
        for origin in ("null", "", "http://app.example", "https://app.example.x", "http://localhost:1"):
            answer = client.options("/mcp", headers={"Origin": origin})
            assert answer.status_code == 403
            assert "access-control-allow-origin" not in answer.headers
        for origin in ("https://app.example", f"http://localhost:{port}"):
            answer = client.post("/mcp", headers={"Origin": origin})
            assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (200, origin)


def test_an_allowed_page_can_preflight_and_read_its_401():
    page = {"Origin": "https://app.example"}
    with guarded("--allow-origin", page["Origin"]) as client:
        answer = client.options("/mcp", headers=page | {"Access-Control-Request-Headers": "authorization"})
        assert (answer.status_code, answer.headers["access-control-allow-headers"]) == (204, "authorization")
        answer = client.post("/mcp", headers=page)
        assert answer.status_code == 401
        assert "WWW-Authenticate" in answer.headers["access-control-expose-headers"]


def test_off_loopback_any_address_is_ours_but_not_any_name():
    site = Site(options("--public-url", "https://mcp.example"), "0.0.0.0", 80)
    site.check_host(b"192.0.2.7:80")
    site.check_host(b"mcp.example")
    with pytest.raises(RefusedError):
        site.check_host(b"page.example")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--no-auth", "loopback"),
        ("--allow-origin null", "scheme"),
        ("--allow-host *", "one name"),
        ("--jwt-audience us", "--jwt-issuer"),
        ("--jwt-issuer https://login.example", "--public-url"),
        ("--public-url https://a.example --jwt-issuer http://login.example", "https://"),
        ("--public-url https://a.example --jwt-issuer x --jwt-keys gone.json", "No such file"),
        ("--tls-cert gone.pem", "No such file"),
        ("--tls-key key.pem", "--tls-cert"),
    ],
)
def test_flags_that_cannot_work_are_refused(flags, cause):
    with pytest.raises(UsageError, match=cause):
        Access(options(*flags.split()), "0.0.0.0", 80)


def test_rates_are_for_each_principal_and_bad_tokens_lock_nobody_out(user):
    alice, bob = bearer(token(user, "alice")), bearer(token(user, "bob"))
    with guarded("--rate", "2") as client:
        for headers, first in ((alice, 200), (bearer("gwt_wrong"), 401)):
            answers = [client.get("/mcp", headers=headers) for _ in range(50)]
            assert answers[0].status_code == first
            assert {a.headers["retry-after"] for a in answers if a.status_code == 429} == {"1"}
        assert client.get("/mcp", headers=bob).status_code == 200


def test_a_rate_is_never_exceeded_and_its_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(rate_limit, "MAX_CALLERS", 8)
    chance, now, admitted = random.Random(0), 0.0, []
    limiter = rate_limit.RateLimiter(10, 5, lambda: now)
    while (now := now + chance.expovariate(40)) < 20:
        admitted += [] if limiter.wait("a") else [now]
    assert 190 < len(admitted) <= 205
    assert all(later - earlier > 0.999 for earlier, later in zip(admitted, admitted[15:], strict=False))
    assert not any(limiter.wait(str(number)) for number in range(100))
    assert len(limiter._due) == 8


def test_tls_is_served_with_a_certificate_and_its_key(user):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    chain = user.write("c.pem", certificate.sign(key, hashes.SHA256()).public_bytes(pem).decode())
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.check_hostname = False
    trust.load_verify_locations(chain)
    with guarded(
        "--tls-cert", chain, "--tls-key", user.write("k.pem", private.decode()), verify=trust
    ) as client:
        assert client.get("/healthz").status_code == 200
    with pytest.raises(UsageError, match="unencrypted key"):
        Access(options("--tls-cert", chain), "127.0.0.1", 1)
