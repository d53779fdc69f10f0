import signal
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gatewright.audit import open_checkpoint, sign_checkpoint
from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.storage.checkpoints import VARIABLE, destinations, schedule
from gatewright.gateway.storage.checkpoints.destinations import TOKEN_VARIABLE, NotSent
from gatewright.gateway.storage.checkpoints.sending import Progress, send
from support import programs, trees
from support.wire import PATIENCE, wait_until

ALLOW = "default: allow\n"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers["Authorization"], body))
        self.server.open.wait(PATIENCE)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.statuses, server.open = [], [], threading.Event()
        server.open.set()
        server.url = f"http://me:hunter%32@127.0.0.1:{server.server_port}/sesame?k=sesame"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
def home(tmp_path):
    trees.grow(tmp_path / "home", 3)
    return tmp_path / "home"


@pytest.mark.parametrize("links", [True, False])
def test_a_folder_gains_files_and_none_is_overwritten(home, tmp_path, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(destinations.os, "link", refuse)
    folder = destinations.named(str(tmp_path / "kept"))
    first, _ = send(home, folder)
    assert send(home, folder) == (first, False)
    with (
        (tmp_path / "kept")
        .joinpath(name := f"{first.checkpoint.origin[-16:]}-{3:016}.checkpoint")
        .open() as file
    ):
        assert file.read() == first.note.decode()

    trees.cut(home, 1)
    (home / "head").unlink()
    trees.grow(home, 1, word="other")
    (home / "checkpoints" / f"{name[:16]}.checkpoint").unlink()
    with pytest.raises(NotSent, match="is another checkpoint"):
        send(home, folder)
    assert [path.read_bytes() for path in (tmp_path / "kept").iterdir()] == [first.note]


def test_many_senders_send_once_and_again_only_after_growth(home, endpoint):
    with ThreadPoolExecutor(4) as pool:
        news = list(pool.map(lambda _: send(home, destinations.named(endpoint.url))[1], range(8)))
    login = f"Basic {b64encode(b'me:hunter2').decode()}"
    assert (sum(news), endpoint.posts) == (1, [("/sesame?k=sesame", login, sign_checkpoint(home).note)])
    trees.grow(home, 1)
    send(home, destinations.named(endpoint.url))
    assert len(endpoint.posts) == 2


def test_one_process_claims_each_span(home, tmp_path):
    folder = destinations.named(str(tmp_path))
    assert [Progress(home, folder).claim(seconds) for seconds in (60, 60, 0)] == [True, False, True]


@pytest.mark.parametrize("status", [307, 401, 500])
def test_a_refusal_is_not_counted_as_sent(home, endpoint, status):
    endpoint.statuses.append(status)
    with pytest.raises(NotSent, match=f"^the endpoint answered {status}$"):
        send(home, destinations.named(endpoint.url))
    assert send(home, destinations.named(endpoint.url))[1]
    assert len(endpoint.posts) == 2


def test_a_silent_endpoint_is_given_up(home, endpoint, monkeypatch):
    monkeypatch.setattr(destinations, "TIMEOUT_SECONDS", 0.2)
    endpoint.open.clear()
    with pytest.raises(NotSent, match="did not answer"):
        send(home, destinations.named(endpoint.url))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_comes_from_a_file(home, endpoint, monkeypatch, encoding):
    (home / "token").write_text("sesame\r\n", encoding=encoding)
    monkeypatch.setenv(TOKEN_VARIABLE, str(home / "token"))
    send(home, destinations.named(f"http://127.0.0.1:{endpoint.server_port}"))
    assert endpoint.posts[0][:2] == ("/", "Bearer sesame")


@pytest.mark.parametrize(
    ("address", "token_file"),
    [
        ("s3://sesame", ""),
        ("https:/sesame", ""),
        ("https://host.example:sesame/", ""),
        ("https://host.example/open sesame", ""),
        ("http://me:sesame@host.example/", ""),
        ("host.example/sesame", ""),
        ("https://host.example/", "sesame"),
    ],
)
def test_a_bad_setting_is_refused_and_not_quoted(monkeypatch, address, token_file):
    monkeypatch.setenv(VARIABLE, address)
    monkeypatch.setenv(TOKEN_VARIABLE, token_file)
    with pytest.raises(UsageError) as refusal:
        destinations.configured()
    assert "sesame" not in str(refusal.value)


def test_an_exit_waits_only_so_long_and_the_checkpoint_still_arrives(home, endpoint, monkeypatch, capfd):
    monkeypatch.setenv(VARIABLE, endpoint.url)
    monkeypatch.setattr(schedule, "EXIT_SECONDS", 0.01)
    monkeypatch.setattr(schedule.diagnostics, "warn", lambda event, **fields: print(fields))
    endpoint.open.clear()
    schedule.Schedule(home).close()
    assert "goes on in the background" in capfd.readouterr().out
    endpoint.open.set()
    wait_until(lambda: Progress(home, destinations.configured()).delivered_size() == 3)


@pytest.mark.parametrize("ending", ["end of input", "signal"])
def test_run_sends_every_receipt_at_exit(user, ending):
    user.env[VARIABLE] = str(user.root / "kept")
    wire = user.wrap(policy=ALLOW)
    wire.call("note")
    if ending == "signal":
        wire.gateway.send_signal(signal.SIGTERM)
        wire.gateway.wait(PATIENCE)
    else:
        assert wire.finish() == 0
    wait_until(lambda: list(user.root.glob("kept/*.checkpoint")))
    [kept] = user.root.glob("kept/*.checkpoint")
    assert open_checkpoint(kept.read_bytes(), trees.trusted(user.state)).root == trees.root(
        trees.lines(user.state)
    )


def test_a_failure_warns_refuses_no_call_and_is_tried_again(user, endpoint):
    user.env |= {VARIABLE: endpoint.url, "GATEWRIGHT_CHECKPOINT_SECONDS": "1"}
    endpoint.statuses.append(503)
    endpoint.open.clear()
    wire = user.wrap(policy=ALLOW)
    wire.call("note")
    wait_until(lambda: endpoint.posts)
    assert wire.verdict("note") == "allow"
    endpoint.open.set()
    wait_until(lambda: len(endpoint.posts) == 2)
    wait_until(lambda: "answered 503" in user.stderr())
    assert wire.finish() == 0
    assert "hunter" not in user.stderr()
    assert "sesame" not in user.stderr()


def test_exec_sends_its_receipt_though_it_opens_no_gate(user):
    programs.require("bwrap")
    user.env[VARIABLE] = str(user.root / "kept")
    user.cli("exec", "--", "true")
    wait_until(lambda: list(user.root.glob("kept/*.checkpoint")))
    assert user.cli("audit", "verify", "--checkpoint", user.root / "kept").returncode == 0


def test_https_delivers_only_to_a_certificate_that_is_trusted(home, tmp_path, monkeypatch):
    authority, context = Authority(tmp_path / "authority"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (tmp_path / "leaf").write_bytes(authority.leaf_pem("127.0.0.1"))
    context.load_cert_chain(tmp_path / "leaf")
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.posts, server.statuses, server.open = [], [], threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            secure = destinations.named(f"https://me:sesame@127.0.0.1:{server.server_port}")
            with pytest.raises(NotSent, match="SSLCertVerificationError"):
                send(home, secure)
            monkeypatch.setenv("SSL_CERT_FILE", str(authority.certificate_file))
            signed, _ = send(home, secure)
        finally:
            server.shutdown()
    assert [body for _, _, body in server.posts] == [signed.note]


def test_the_python_api_sends_when_it_closes(user):
    program = "from gatewright import Gatekeeper\n"
    program += "with Gatekeeper('s') as keeper: keeper.check('note', {}).report('')"
    settings = user.env | {VARIABLE: str(user.root / "kept")}
    subprocess.run([sys.executable, "-c", program], env=settings, cwd=user.home, check=True)
    wait_until(lambda: list(user.root.glob("kept/*.checkpoint")))
    [kept] = user.root.glob("kept/*.checkpoint")
    assert open_checkpoint(kept.read_bytes(), trees.trusted(user.state)).size == 2


def test_a_wrapped_server_is_not_told_where_checkpoints_go(user, endpoint):
    user.env |= {VARIABLE: endpoint.url, "OTHER": "kept"}
    user.cli("run", "--", "sh", "-c", 'env > "$0"', user.root / "seen")
    seen = (user.root / "seen").read_text()
    assert "OTHER=kept" in seen
    assert "GATEWRIGHT_CHECKPOINT" not in seen
