"""JWTs, against an issuer on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from gatewright.gateway.doors.http.access import issuer_keys
from support.guarded import bearer, guarded, token

US = "https://mcp.example"
KEYS = {
    "RS256": rsa.generate_private_key(65537, 2048),
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}


@pytest.fixture(autouse=True)
def _scratch(user, monkeypatch):
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.chdir(user.work)


class Issuer(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Pages)
        self.url = self.name = f"http://127.0.0.1:{self.server_port}/tenant"
        self.published, self.fetches, self.is_up = [*KEYS], 0, True
        self.flags = "--jwt-issuer", self.url, "--public-url", US

    def keys(self):
        jwks = (
            jwt.get_algorithm_by_name(a).to_jwk(KEYS[a].public_key(), True) | {"kid": a}
            for a in self.published
        )
        return {"keys": [*jwks, {"kty": "oct", "k": "c3Nz" * 11, "kid": "RS256"}, {"kty": "EC"}, 7]}

    def sign(self, algorithm="RS256", key=None, kid=None, **claims):
        claims = {"iss": self.url, "sub": "alice", "aud": US, "exp": time.time() + 600} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        key = None if algorithm == "none" else key or KEYS[algorithm]
        return bearer(jwt.encode(claims, key, algorithm, {"kid": kid or algorithm}))


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server
        issuer.fetches += self.path == "/tenant/keys"
        page = {
            "/tenant/.well-known/openid-configuration": {
                "issuer": issuer.name,
                "jwks_uri": f"{issuer.url}/keys",
            },
            "/tenant/keys": issuer.keys(),
        }.get(self.path)
        self.send_response(200 if page and issuer.is_up else 404)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_stranger_is_led_to_the_issuer(issuer):
    with guarded(*issuer.flags) as client:
        place = "/.well-known/oauth-protected-resource/mcp/notes"
        assert (
            client.post("/mcp/notes").headers["www-authenticate"] == f'Bearer resource_metadata="{US}{place}"'
        )
        metadata = client.get(place).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (f"{US}/mcp/notes", [issuer.url])


def test_a_subject_and_a_stored_principal_of_one_name_are_two_callers(user, issuer):
    with guarded(*issuer.flags) as client:
        for headers in (*map(issuer.sign, KEYS), issuer.sign("PS384", KEYS["RS256"], "RS256")):
            assert client.get("/mcp", headers=headers).json()["principal"] == "jwt:alice"
        assert client.get("/mcp", headers=bearer(token(user, "alice"))).json()["principal"] == "alice"
        seen = client.get("/mcp", headers=issuer.sign(groups=["a", "b"], jti="1")).json()
    assert seen["claims"] == [f"aud={US}", "groups=a", "groups=b", f"iss={issuer.url}", "sub=alice"]


def test_what_is_not_from_the_issuer_and_for_us_is_refused(issuer):
    bad = [
        *(issuer.sign(**{name: None}) for name in ("iss", "sub", "aud", "exp")),
        *(issuer.sign(aud=aud) for aud in ("https://other.example", f"{US}.x", [], [{}], {US: 1})),
        *(issuer.sign(sub=sub) for sub in ("", "a\nb", "x" * 256)),
        *(issuer.sign(exp=exp) for exp in (time.time() - 60, "soon", float("inf"), float("nan"))),
        issuer.sign(iss=issuer.url[:-1]),
        issuer.sign(nbf=time.time() + 600),
        issuer.sign(groups=[*range(600)]),
        issuer.sign("none", kid="RS256"),
        issuer.sign("HS256", "s" * 33, "RS256"),
        issuer.sign("ES256", ec.generate_private_key(ec.SECP256R1())),
        *map(bearer, ("a.b.c", "W10.e30.", "eyJhbGciOltdfQ.e30.")),
    ]
    with guarded(*issuer.flags) as client:
        assert [client.get("/mcp", headers=headers).status_code for headers in bad] == [401] * len(bad)


def test_a_token_for_one_server_is_good_only_there(issuer):
    one, every = issuer.sign(aud=f"{US}/mcp/notes"), issuer.sign(aud=["x", f"{US}/mcp"])
    paths = "/mcp/notes", "/mcp/notes2", "/mcp", "/metrics"
    with guarded(*issuer.flags) as client:
        assert [client.get(path, headers=one).status_code for path in paths] == [200, 401, 401, 401]
        assert [client.get(path, headers=every).status_code for path in paths] == [200, 200, 200, 401]


def test_a_remembered_token_still_expires(issuer, monkeypatch):
    headers, later = issuer.sign(), time.time() + 700
    with guarded(*issuer.flags) as client:
        assert client.get("/mcp", headers=headers).status_code == 200
        monkeypatch.setattr(time, "time", lambda: later)
        assert client.get("/mcp", headers=headers).status_code == 401


def test_keys_rotate_and_strangers_cannot_make_us_keep_fetching(issuer, monkeypatch):
    issuer.published, old, new = ["RS256"], issuer.sign("RS256"), issuer.sign("ES256")
    with guarded(*issuer.flags) as client:
        assert client.get("/mcp", headers=old).status_code == 200
        assert {client.get("/mcp", headers=issuer.sign(kid=str(n))).status_code for n in range(10)} == {401}
        assert issuer.fetches == 1

        monkeypatch.setattr(issuer_keys, "RETRY_SECONDS", 0)
        issuer.published = ["ES256"]
        assert client.get("/mcp", headers=new).status_code == 200
        assert client.get("/mcp", headers=old).status_code == 401

        issuer.is_up = False
        monkeypatch.setattr(issuer_keys, "FRESH_SECONDS", 0)
        assert client.get("/mcp", headers=new).status_code == 200
        monkeypatch.setattr(issuer_keys, "USABLE_SECONDS", 0)
        assert client.get("/mcp", headers=new).status_code == 503


def test_discovery_that_names_another_issuer_is_not_believed(issuer):
    issuer.name = "https://other.example"
    with guarded(*issuer.flags) as client:
        assert client.get("/mcp", headers=issuer.sign()).status_code == 503


def test_keys_from_a_file_and_an_audience_of_ones_own(user, issuer):
    (file := user.home / "keys.json").write_text(json.dumps(issuer.keys()), encoding="utf-16")
    with guarded(*issuer.flags, "--jwt-keys", file, "--jwt-audience", "api://gate") as client:
        assert client.get("/mcp", headers=issuer.sign(aud="api://gate")).status_code == 200
        assert client.get("/mcp", headers=issuer.sign()).status_code == 401
    assert issuer.fetches == 0
