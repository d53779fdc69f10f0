"""Which OAuth client a login uses: a registered one, a metadata document, or a dynamic one."""

import socket
import sys

import pytest

from support import rpc
from support.authorization_server import AuthorizationServer
from support.remote_client import linked

CALL = rpc.request(1, "tools/call", name="echo", arguments={}, _meta=rpc.STATELESS)
DOCUMENT = "https://app.example/client.json"
SECRET = "plain-client-secret"


@pytest.fixture(autouse=True)
def _browser(user):
    browser = user.write(
        "browser", f"#!{sys.executable}\nimport sys, urllib.request as r; r.urlopen(sys.argv[1])\n"
    )
    browser.chmod(0o700)
    user.env["BROWSER"] = str(browser)


def log_in(user, server, *flags, **options):
    return user.cli("run", "--login", "--url", server.url, *flags, **options)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("documents", "flags", "client"),
    [(True, ["--client-id", "mine"], "mine"), (True, [], DOCUMENT), (False, [], "dynamic")],
)
async def test_the_first_kind_that_the_server_takes_is_used_and_refreshed(user, documents, flags, client):
    with AuthorizationServer(documents=documents, dynamic=True, clients={"mine": None}) as server:
        done = log_in(user, server, "--client-metadata-url", DOCUMENT, *flags)
        assert done.returncode == 0, done.stderr
        server.token = None
        async with linked(server.url, share_login=True) as end:
            assert "result" in await end.ask(CALL)

    assert server.grants == [("authorization_code", client), ("refresh_token", client)]
    assert server.logins[0]["redirect_uri"].endswith("/cimd/callback") == (client == DOCUMENT)


@pytest.mark.anyio
async def test_a_secret_is_kept_for_a_running_gateway_and_outlasts_a_wrong_one(user):
    with socket.create_server(("127.0.0.1", 0)) as free:
        callback = f"http://127.0.0.1:{free.getsockname()[1]}/done"
    with AuthorizationServer(clients={"mine": SECRET}) as server:
        flags = ["--client-id", "mine", "--client-secret-stdin", "--issuer", server.issuer]
        async with linked(server.url, share_login=True) as end:
            assert "wants a login" in await end.failure(CALL)
            assert (
                log_in(user, server, *flags, "--redirect-uri", callback, input=f"{SECRET}\r\n").returncode
                == 0
            )
            wrong = log_in(user, server, *flags, input="mistyped-secret")
            server.token = None
            assert "result" in await end.ask(CALL)

    assert wrong.returncode == 1
    assert "mistyped-secret" not in wrong.stderr
    assert server.logins[0]["redirect_uri"] == callback
    assert server.grants == [("authorization_code", "mine"), ("refresh_token", "mine")]


def test_a_secret_goes_only_to_the_issuer_that_the_user_names(user):
    flags = ["--client-id", "mine", "--client-secret-stdin"]
    with AuthorizationServer(clients={"mine": SECRET}) as own, AuthorizationServer() as other:
        unnamed = log_in(user, other, *flags, input=SECRET)
        log_in(user, other, *flags, "--issuer", own.issuer, input=SECRET)

    assert f"--issuer {other.issuer}" in unnamed.stderr
    assert other.logins == []
    assert SECRET not in "".join(other.bodies)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "--client-id ID"),
        (["--client-metadata-url", "http://app.example/a"], "--client-metadata-url must be HTTPS"),
        (["--client-id", "mine", "--redirect-uri", "https://app.example/a"], "loopback"),
        (["--issuer", "https://a.example"], "need --client-id"),
    ],
)
def test_a_login_that_cannot_work_says_what_is_missing(user, flags, advice):
    with AuthorizationServer() as server:
        done = log_in(user, server, *flags)

    assert done.returncode != 0
    assert advice in done.stderr
