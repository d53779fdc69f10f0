"""Servers on loopback for a remote link to speak to: the SDK's, and one that a test scripts."""

import json
import socket
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support import rpc
from support.wire import PATIENCE

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@contextmanager
def sdk_server(*arguments, port=0):
    """Yields its URL. The socket listens before the server has started, so there is nothing to wait for."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        script, fd = Path(__file__).with_name("sdk_server.py"), listener.fileno()
        process = subprocess.Popen([sys.executable, "-P", script, str(fd), *arguments], pass_fds=[fd])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    try:
        visit(url, "/counts")
        yield url
    finally:
        process.kill()
        process.wait()


def visit(url, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url.removesuffix("/mcp") + path, timeout=PATIENCE) as response:
        return json.load(response)


class Visit(BaseHTTPRequestHandler):
    """One HTTP request, as a script sees it. A response ends when the script returns."""

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.message = json.loads(body) if body else {}
        self.id, self.what = self.message.get("id"), self.message.get("method", self.command)
        self.server.visits.append(self)
        with suppress(ConnectionError):
            self.server.scripts.get(self.what, Visit.as_usual)(self)

    do_GET = do_POST = do_DELETE = handle_any

    def as_usual(self):
        if self.what == "initialize":
            session = {"Mcp-Session-Id": f"s{len(self.server.seen('initialize'))}"}
            self.reply(200, rpc.result(self.id, protocolVersion="2025-06-18"), **session)
        elif self.id is not None:
            self.reply(200, rpc.result(self.id))
        else:
            self.reply(405 if self.command == "GET" else 202)

    def reply(self, status, body=b"", kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(rpc.frame(body))

    def stream(self, body=b""):
        self.reply(200, body, "text/event-stream")

    def log_message(self, *_):
        pass


class Scripted(ThreadingHTTPServer):
    """`scripts` maps an MCP method, or GET or DELETE, to a function of the visit."""

    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Visit)
        self.scripts, self.visits = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def seen(self, what):
        return [visit for visit in self.visits if visit.what == what]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def event(message):
    return b"data: %s\n\n" % rpc.frame(message)
