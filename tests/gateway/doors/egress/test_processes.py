"""The door as its own process: under `proxy`, and for a sandbox."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

from gatewright.errors import UsageError
from gatewright.gateway.confinement.jobs import Confinement
from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.doors.egress.launch import open_egress
from gatewright.policies import Session
from gatewright.sandbox.profile import Profile
from support import rpc
from support.programs import require
from support.samples import TOKEN
from support.sites import Client, start_proxy
from support.wire import PATIENCE

pytest.importorskip("mitmproxy")

PARENT = """
import sys
from gatewright.gateway.confinement.jobs import Confinement
from gatewright.gateway.doors.egress.launch import open_egress
from gatewright.policies import Session
from gatewright.sandbox.profile import Profile
confinement = Confinement(Profile(), None, (), None, {}, None, "s", "x", Session(), open_egress)
with open_egress(confinement) as (way, _):
    print(way.socket, "mitmproxy" in sys.modules, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def launch(user, monkeypatch):
    for name, value in {**user.env, "KEY": TOKEN}.items():
        monkeypatch.setenv(name, value)
    return lambda profile, policy=None, secrets=None, wait=True: open_egress(
        Confinement(
            profile, None, (), user.root, secrets or {}, policy, "s", "x", Session("ada"), open_egress
        ),
        wait=wait,
    )


def test_a_sandboxs_door_is_private_and_signs_everything_before_it_ends(user, launch, site):
    profile = Profile(network=(site.host,), secrets={"KEY": (site.host,)})
    with launch(profile, secrets={"KEY": TOKEN}) as (way, marks), socket.socket(socket.AF_UNIX) as client:
        client.connect(str(way.socket))
        client.sendall(f"GET {site.url}/ HTTP/1.1\r\nX-Key: {marks['KEY']}\r\n\r\n".encode())
        assert b" 200 " in client.recv(4096)
        assert way.socket.stat().st_mode & 0o77 == way.socket.parent.stat().st_mode & 0o77 == 0
        assert "PRIVATE" not in way.certificates.read_text()
        key, _, trusted = pkcs12.load_key_and_certificates(way.java_trust.read_bytes(), None)
        assert (key, [each.public_bytes(Encoding.PEM) for each in trusted]) == (
            None,
            [way.certificates.read_bytes()],
        )
        (child,) = [p for p in psutil.Process().children() if str(way.socket) in p.cmdline()]
        assert TOKEN not in str(child.environ()) + str(child.cmdline())
    assert (child.is_running(), way.socket.parent.exists()) == (False, False)
    assert site.seen[0].headers["X-Key"] == TOKEN
    assert [receipt["outcome"] for receipt in user.receipts("result")] == ["ok"]


def test_a_connection_made_before_the_door_is_up_is_served(user, launch, site):
    with (
        launch(Profile(network=(site.host,)), wait=False) as (way, _),
        socket.socket(socket.AF_UNIX) as client,
    ):
        assert "CERTIFICATE" in way.certificates.read_text()
        client.connect(str(way.socket))
        client.sendall(f"GET {site.url}/ HTTP/1.1\r\n\r\n".encode())
        assert b" 200 " in client.recv(4096)


def test_a_door_that_fails_beside_the_program_hangs_up_and_says_why(user, launch, capfd):
    policy = str(user.policy("rulez: []"))
    with launch(Profile(), policy, wait=False) as (way, _), socket.socket(socket.AF_UNIX) as client:
        client.settimeout(PATIENCE)
        client.connect_ex(str(way.socket))
        with pytest.raises(OSError, match=r"reset|not connected|Invalid argument"):
            client.recv(1)
    assert "rulez" in capfd.readouterr().err


def test_a_door_that_cannot_start_says_why(user, launch):
    with pytest.raises(UsageError, match="rulez"), launch(Profile(), str(user.policy("rulez: []"))):
        pass
    with pytest.raises(UsageError, match="KEY"), launch(Profile(secrets={"KEY": ("a.example",)})):
        pass


def test_the_door_ends_with_a_parent_that_is_killed(user):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], env=user.env, text=True, **pipes) as parent:
        address, has_mitmproxy = parent.stdout.readline().split()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    child.wait(PATIENCE)
    assert (has_mitmproxy, Path(address).parent.exists()) == ("False", False)


def test_doors_that_start_together_share_one_private_key(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert len({each.pem for each in pool.map(Authority, [tmp_path] * 8)}) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ca-key.pem", "ca.pem"]
    assert (tmp_path / "ca-key.pem").stat().st_mode & 0o77 == 0
    (tmp_path / "ca-key.pem").write_text("")
    with pytest.raises(UsageError, match="damaged"):
        Authority(tmp_path)


def test_the_proxy_serves_curl_and_leaves_a_log_that_replays(user, site, secure_site):
    process, client = start_proxy(user, "--allow", secure_site.host)
    curl = [
        require("curl"),
        "-sS",
        "-x",
        f"gatewright:{client.password}@127.0.0.1:{client.port}",
        "--cacert",
        user.state / "egress/ca.pem",
    ]
    assert subprocess.check_output([*curl, secure_site.url], env=user.env) == b"hello"
    assert b"--allow" in client.ask(site.url).data
    assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert list(user.home.iterdir()) == [user.work]
    assert user.cli("audit", "verify").returncode == 0
    assert "no verdict would change" in user.cli("policy", "replay", "balanced").stdout
    assert "Traceback" not in user.stderr()


@pytest.mark.parametrize(
    "flags", [("--listen", "nowhere"), ("--allow", "http://a"), ("--policy", "none.yaml")]
)
def test_bad_usage_is_named(user, flags):
    done = user.cli("proxy", "--listen", "127.0.0.1:0", *flags)
    assert (done.returncode, flags[1] in done.stderr) == (2, True)


def test_a_secret_read_through_mcp_cannot_leave_by_a_confined_curl_over_https(user, secure_site):
    require("bwrap")
    curl, profile = require("curl"), user.write("profile.yaml", f"network: ['{secure_site.host}']")

    def post(session):
        flags = ("--session", session, "--sandbox", profile)
        return user.cli("exec", *flags, "--", curl, "-sS", "-d", f"note={TOKEN}", secure_site.url).stdout

    call = {"name": "read_file", "arguments": {"path": "settings.yaml"}}
    user.wrap("--session", "s").ask("tools/call", call, {"content": rpc.text(f"token: {TOKEN}")})
    assert "Rule secret-leaving" in post("s")
    assert secure_site.connections == 0
    assert user.receipts("decision")[-1]["rules"] == ["secret-leaving"]
    assert post("another") == "hello"


def test_with_json_logs_the_banner_is_a_record(user):
    user.env["GATEWRIGHT_LOG_FORMAT"] = "json"
    process = user.start("proxy", "--listen", "127.0.0.1:0", stderr=subprocess.PIPE)
    record = json.loads(process.stderr.readline())
    assert record["url"].startswith("http://127.0.0.1:")
    assert record["certificate"] == str(user.state / "egress/ca.pem")


def test_the_certificate_is_there_once_the_port_is_open(user):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    process = psutil.Process(user.start("proxy", "--listen", f"127.0.0.1:{port}").pid)
    deadline = time.monotonic() + PATIENCE
    while not any(each.status == psutil.CONN_LISTEN for each in process.net_connections()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert (user.state / "egress/ca.pem").exists()


def test_the_proxy_serves_only_those_who_have_its_password(user, site, secure_site):
    _, client = start_proxy(user, "--allow", site.host, "--allow", secure_site.host)
    for password in (None, "wrong"):
        stranger = Client(client.port, user.state / "egress/ca.pem", password)
        assert stranger.ask(site.url).status == 407
        with pytest.raises(OSError, match="407"):
            stranger.ask(secure_site.url)
    assert (site.connections, secure_site.connections, user.receipts("decision")) == (0, 0, [])
    assert client.ask(site.url).data == b"hello"
    assert site.seen[0].headers["Proxy-Authorization"] is None
    file = user.state / "egress/password"
    assert (file.read_text(), file.stat().st_mode & 0o77) == (client.password, 0)
