"""`gatewright run --url`, and its logins, as real processes."""

import asyncio
import json
import stat
import sys
import urllib.error
import urllib.request
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from mcp.client.oauth import AuthContext, StoreKey

from gatewright.gateway.install.clients.servers import read_servers
from gatewright.gateway.links.remote.login_file import LoginFile
from gatewright.gateway.system import identity
from support import rpc
from support.remote_client import linked
from support.remote_servers import HELLO, sdk_server, visit
from support.wire import wait_until

CALL = rpc.request(1, "tools/call", name="echo", arguments={"text": "hi"}, _meta=rpc.STATELESS)
GOLDEN = Path(__file__).with_name("golden") / "login-v1.json"


def start(user, url, *flags, message=CALL):
    gateway = user.start("run", "--url", url, *flags, stdin=PIPE, stdout=PIPE, bufsize=0)
    gateway.stdin.write(rpc.frame(message) + b"\n")
    return gateway


def reply(gateway):
    return json.loads(gateway.stdout.readline())


def give_browser(user):
    code = "import sys, urllib.request; print('noise'); urllib.request.urlopen(sys.argv[1])"
    browser = user.write("browser", f"#!{sys.executable}\n{code}\n")
    browser.chmod(0o700)
    user.env["BROWSER"] = str(browser)


def test_secrets_reach_the_server_and_nothing_else(user, server):
    user.env |= {"TOKEN": "plain-header-value", "KEY": "plain-query-value"}
    user.write("work/uvloop.py", "raise SystemExit('imported from the working directory')")
    server.scripts["tools/call"] = lambda v: v.reply(401, f"{v.path} {v.headers['authorization']}".encode())

    gateway = start(user, server.url + "?key=${KEY}", "--header", "Authorization: Bearer ${TOKEN}")
    answer = reply(gateway)
    commands = [child.cmdline() for child in psutil.Process(gateway.pid).children(recursive=True)]
    gateway.stdin.close()

    assert gateway.wait() == 0
    (sent,) = server.visits
    assert (sent.path, sent.headers["authorization"]) == (
        "/mcp?key=plain-query-value",
        "Bearer plain-header-value",
    )
    assert "HTTP 401" in answer["error"]["message"]
    assert user.receipts("decision")[0]["server"] == "127.0.0.1"
    assert "plain-" not in f"{answer} {commands} {user.receipts()} {user.stderr()}"


@pytest.mark.parametrize("stop", [lambda gateway: gateway.stdin.close(), lambda gateway: gateway.terminate()])
def test_the_session_is_deleted_however_the_gateway_ends(user, server, stop):
    gateway = start(user, server.url, message=rpc.request(0, "initialize", **HELLO))
    reply(gateway)
    stop(gateway)
    gateway.wait()
    assert (len(server.seen("DELETE")), user.stderr()) == (1, "")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--header", "X-Key: ${MISSING}"], "variable MISSING"),
        (["--header", "hunter2"], "a name and a value"),
        (["--header", "X-Key: hunter2\r\nX: y"], "line break"),
        (["--url", "ftp://hunter2@127.0.0.1/"], "https://HOST/PATH"),
        (["--", "cat"], "not both"),
    ],
)
def test_bad_flags_are_named_without_their_values(user, server, flags, cause):
    done = user.cli("run", "--url", server.url, *flags)
    assert (done.returncode, cause in done.stderr, "hunter2" in done.stderr) == (2, True, False)


def test_the_default_name_keeps_the_domain():
    hosts = ["mcp.linear.app", "linear.example.com", "mcp.so", "::1"]
    assert [identity.host_name(host) for host in hosts] == ["linear.app", "linear.example.com", "mcp.so", "1"]


def test_processes_share_one_login_and_one_refresh(user):
    give_browser(user)
    with sdk_server("http", "3600") as url:
        gateways = [start(user, url) for _ in range(2)]
        answers = [reply(gateway) for gateway in gateways]
        visit(url, "/expire")
        for gateway in gateways:
            gateway.stdin.write(rpc.frame(CALL) + b"\n")
        answers += [reply(gateway) for gateway in gateways]
        counts = visit(url, "/counts")

    assert [answer["result"]["content"] for answer in answers] == [rpc.text("hi")] * 4
    assert counts == {"logins": 1, "refreshes": 1}
    assert {stat.S_IMODE(path.stat().st_mode) for path in user.state.glob("logins/*")} == {0o600}


def test_a_callback_with_the_wrong_state_is_ignored(user):
    user.env["BROWSER"] = "true"
    with sdk_server("sse", "3600") as url:
        gateway = start(user, url, message=rpc.request(0, "initialize", **HELLO))
        wait_until(lambda: "open http" in user.stderr())
        printed = user.stderr().split()[-1]
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="404"):
            browser.open(printed.rpartition("/")[0] + "/callback?code=x&state=forged")
        browser.open(printed).close()
        assert "result" in reply(gateway)


@pytest.mark.anyio
async def test_with_no_browser_a_stored_login_is_used_and_refreshed_when_due(user):
    give_browser(user)
    with sdk_server("http", "1") as url:
        async with linked(url, share_login=True) as end:
            assert "gatewright run --login --url" in await end.failure(CALL)
            assert user.cli("run", "--login", "--url", url).returncode == 0
            before = visit(url, "/counts").get("refreshes", 0)
            for _ in range(2):
                assert "result" in await end.ask(CALL)
                await asyncio.sleep(1.1)
        counts = visit(url, "/counts")
    assert (counts["logins"], counts["refreshes"] > before, "reused" in counts) == (1, True, False)


@pytest.mark.anyio
async def test_a_personal_login_is_lent_only_where_the_entry_asks(user):
    give_browser(user)
    with sdk_server("http", "600") as url:
        assert user.cli("run", "--login", "--url", url).returncode == 0
        wrapped = {"command": "gatewright", "args": ["run", "--url", url]}
        entries = {
            "plain": {"url": url},
            "wrapped": wrapped,
            "shared": {"url": url, "shareLogin": True},
            "shared-wrapped": wrapped | {"shareLogin": True},
        }
        servers = read_servers(user.write("servers.json", json.dumps({"mcpServers": entries})))
        for name, server in servers.items():
            async with linked(server.url, share_login=server.share_login) as end:
                if name.startswith("shared"):
                    assert "result" in await end.ask(CALL)
                else:
                    assert '"shareLogin": true' in await end.failure(CALL)


@pytest.mark.anyio
async def test_a_login_stored_by_the_first_version_is_still_sent(server):
    file = LoginFile(server.url)
    file.path.parent.mkdir(parents=True)
    sample = json.loads(GOLDEN.read_text().replace("http://127.0.0.1:1/mcp", server.url))
    (entry,) = sample["entries"].values()
    key = StoreKey(kind="tokens", context=AuthContext(server_url=server.url, user_id="local"))
    file.path.write_text(json.dumps(sample | {"entries": {str(key): entry}}))
    async with linked(server.url, share_login=True) as end:
        await end.ask(CALL)
        file.path.write_text('{"version": 2, "entries": {}}')
        assert "Delete it" in await end.failure(CALL)
    assert [visit.headers["authorization"] for visit in server.visits] == ["Bearer sample-access"]
