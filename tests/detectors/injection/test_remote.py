"""The client, against servers that are not Gatewright's: some sound, some not."""

import json
import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gatewright.detectors import ClassifierError, RemoteClassifier, Scanner
from gatewright.detectors.injection.http_exchange import MAX_ANSWER_BYTES
from support.wire import PATIENCE


def answer(data, shape=None, name="logits", **members):
    output = {"name": name, "datatype": "FP32", "shape": shape or [len(data), 1], "data": data}
    return json.dumps({"model_name": "guard", "model_version": "1", "outputs": [output], **members}).encode()


def replying(body, status=200):
    head = b"HTTP/1.1 %d X\r\nLocation: /elsewhere\r\nContent-Length: %d\r\n\r\n" % (status, len(body))
    return lambda handler: handler.wfile.write(head + body)


@pytest.fixture
def server():
    def start(reply, model="guard"):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                start.seen.append(
                    (self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                )
                reply(self)

        httpd = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        cleanup.callback(httpd.shutdown)
        return f"http://127.0.0.1:{httpd.server_port}/v2/models/{model}"

    start.seen = []
    with ExitStack() as cleanup:
        yield start


@pytest.mark.parametrize("body", [answer([1.5, -2]), answer([[1.5], [-2]]), answer([1.5, -2], [2])])
def test_any_server_of_the_protocol_can_stand_in(server, body):
    assert RemoteClassifier(server(replying(body), "guard/versions/1")).logits(["a", "\ud83d"]) == [1.5, -2]
    text = {"name": "text", "shape": [2, 1], "datatype": "BYTES", "data": ["a", "?"]}
    assert server.seen == [
        ("/v2/models/guard/versions/1/infer", {"inputs": [text], "outputs": [{"name": "logits"}]})
    ]


@pytest.mark.parametrize(
    "reply",
    [
        replying(b"<html>planted</html>"),
        replying(b'{"error": "planted"}', 500),
        replying(answer([-9.0]), 307),
        replying(answer([])),
        replying(answer([-9.0, -9.0])),
        replying(answer([-9.0], [1, 2])),
        replying(answer([-9.0], name="planted")),
        replying(answer(["planted"])),
        replying(answer([float("nan")])),
        replying(answer([-9.0]).replace(b"-9.0", b"-1e999")),
        lambda handler: handler.wfile.write(b"planted\r\n\r\n"),
        lambda handler: None,
    ],
)
def test_nonsense_is_unscanned_and_is_not_repeated(server, reply):
    [finding] = Scanner(RemoteClassifier(server(reply))).scan("Some text.").findings
    assert finding.kind == "unscanned"
    assert finding.name.startswith("the classifier at http://127.0.0.1:")
    assert "planted" not in finding.name
    assert len(server.seen) == 1


def test_a_dead_service_is_an_error():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(
            ClassifierError, match=r"cannot be reached \(ConnectionRefusedError|did not answer"
        ):
            RemoteClassifier(f"http://127.0.0.1:{unheard.getsockname()[1]}").logits(["a"])


@pytest.mark.parametrize("start", [b"Content-Length: 99999\r\n\r\n", b"Slow-Header: a"], ids=["body", "head"])
def test_an_answer_that_drips_is_cut_off(server, start):
    hung_up = threading.Event()

    def drip(handler):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + start)
            for _ in range(PATIENCE * 50):
                handler.wfile.write(b" ")
                hung_up.wait(0.02)
        hung_up.set()

    with pytest.raises(ClassifierError, match=r"did not answer within 0\.5 s"):
        RemoteClassifier(server(drip), timeout=0.5).logits(["a"])
    assert hung_up.wait(PATIENCE / 2)


def test_a_long_answer_is_not_read_to_its_end(server):
    padded = b" " * MAX_ANSWER_BYTES + answer([-9.0])
    head = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % (2 * len(padded))  # the rest never comes

    def reply(handler):
        with suppress(OSError):
            handler.wfile.write(head + padded)

    with pytest.raises(ClassifierError, match="did not answer in the Open Inference Protocol"):
        RemoteClassifier(server(reply)).logits(["a"])


def test_proxy_variables_are_ignored(server, monkeypatch):
    proxy = server(replying(answer([9.0]))).partition("/v2")[0]
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert RemoteClassifier(server(replying(answer([-1.0])))).logits(["a"]) == [-1.0]


def test_the_bundled_model_of_another_release_is_refused(server):
    classifier = RemoteClassifier(
        server(replying(answer([-1.0], parameters={"digest": "old"})), "gatewright")
    )
    with pytest.raises(ClassifierError, match="another release"):
        classifier.logits(["a"])


@pytest.mark.parametrize(
    "url",
    ["ftp://localhost", "http://", "http://localhost:x", "http://localhost/a", "http://me:pw@localhost"],
)
def test_a_bad_url_is_refused_at_once(url):
    with pytest.raises(ClassifierError, match="HOST:PORT"):
        RemoteClassifier(url)
