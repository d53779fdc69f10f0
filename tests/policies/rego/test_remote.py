import http.server
import threading
from contextlib import contextmanager, suppress

import pytest

from gatewright.policies import UndecidableError

PROD = 'deny contains "prod" if regex.match("^prod", input.arguments.target)'


@contextmanager
def imitation(answer):
    """A server that hands each request to `answer`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(OSError):
                answer(self)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_builtin_error_or_a_dead_server_refuses(desk):
    policy = desk.remote(PROD)
    assert [desk.rules(policy, target=target) for target in ("prod", "dev")] == [["prod"], []]
    with pytest.raises(UndecidableError, match=r"500 \(eval_type_error in regex\.match\)"):
        desk.decide(policy, {"target": ["prod"]})
    desk.server.kill()
    desk.server.wait()
    with pytest.raises(UndecidableError, match="cannot be reached"):
        desk.decide(policy, {"target": "dev"})


def test_an_undefined_package_refuses(desk):
    with pytest.raises(UndecidableError, match="defines neither"):
        desk.decide(desk.remote(PROD, package="other"), {})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"200 OK\r\n\r\n<html>", "cannot be understood"),
        (b'200 OK\r\n\r\n{"error": "no"}', "cannot be understood"),
        (b'200 OK\r\n\r\n{"result": true}', "set of strings"),
        (b"307 Moved\r\nLocation: /elsewhere\r\n\r\n", "redirected"),
        (b"401 No\r\n\r\n", "status 401"),
        pytest.param(b"200 OK\r\n\r\n" + b" " * (2 << 20), "more than 1 MiB", id="long"),
    ],
)
def test_a_strange_answer_refuses(desk, reply, words):
    with imitation(lambda request: request.wfile.write(b"HTTP/1.0 " + reply)) as url:
        policy = desk.load(f"rego: [{{url: '{url}', timeout: 20s}}]")
        with pytest.raises(UndecidableError, match=words):
            desk.decide(policy, {})


def test_the_timeout_holds_against_a_server_that_drips(desk):
    over = threading.Event()

    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        for _ in range(200):
            if not over.wait(0.02):
                request.wfile.write(b" ")

    with imitation(drip) as url:
        with pytest.raises(UndecidableError, match=r"within 0\.2 s"):
            desk.decide(desk.load(f"rego: [{{url: '{url}', timeout: 200ms}}]"), {})
        over.set()


def test_the_token_is_sent_and_no_proxy_is_used(desk, monkeypatch):
    seen, proxied = [], []

    def answer(request):
        seen.append((request.path, request.headers["Authorization"]))
        request.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"result": []}')

    with imitation(answer) as url, imitation(proxied.append) as proxy:
        for name, value in {"http_proxy": proxy, "no_proxy": "", "NO_PROXY": ""}.items():
            monkeypatch.setenv(name, value)
        body = f"default: allow\nrego: [{{url: '{url}/opa/', token_env: TEST_OPA_TOKEN, timeout: 20s}}]"
        with pytest.raises(UndecidableError, match="TEST_OPA_TOKEN holds no token"):
            desk.decide(desk.load(body), {})
        monkeypatch.setenv("TEST_OPA_TOKEN", "sesame")
        assert desk.rules(desk.load(body)) == []
    assert seen[0] == ("/opa/v1/data/gatewright/deny?strict-builtin-errors=true", "Bearer sesame")
    assert proxied == []
