"""The POST that webhooks and checkpoints share."""

import logging
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gatewright.gateway.system.http_post import PostError, post
from support.wire import PATIENCE


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "1000")  # a client that read the body would fail
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts = []
        server.status = 200
        server.url = f"http://127.0.0.1:{server.server_port}/sesame?k=sesame"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


def test_it_uses_no_proxy_and_logs_no_url(server, closed_port, monkeypatch, caplog):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, closed_port)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "httpx2")
    post(server.url, b"hello", {}, timeout=PATIENCE)
    assert server.posts == [("/sesame?k=sesame", b"hello")]
    assert "sesame" not in caplog.text


def test_a_redirect_is_a_failure(server):
    server.status = 307
    with pytest.raises(PostError, match=r"^answered 307$"):
        post(server.url, b"hello", {}, timeout=PATIENCE)
    assert len(server.posts) == 1


def test_a_failure_names_its_cause_and_not_the_url(closed_port):
    with pytest.raises(PostError, match=r"^failed with (ConnectionRefused|Timeout)Error$"):
        post(f"{closed_port}/sesame", b"hello", {}, timeout=1)


def test_a_webhook_loads_httpx2_late_and_still_posts_at_exit(server):
    program = f"""
import sys
from gatewright.gateway.gate.webhook import Webhook
webhook = Webhook({server.url!r})
assert "httpx2" not in sys.modules
webhook.announce({{"id": 1}})
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert server.posts == [("/sesame?k=sesame", b'{"id": 1}')]
