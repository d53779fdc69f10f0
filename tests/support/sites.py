"""Loopback web sites that record what they are sent, and a proxy in front of them."""

import base64
import http.client
import http.server
import re
import ssl
import subprocess
import threading
from typing import NamedTuple

from gatewright.gateway.doors.egress.authority import Authority
from support.wire import PATIENCE


class Seen(NamedTuple):
    method: str
    path: str
    headers: http.client.HTTPMessage
    body: bytes


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, self.headers, body))
        page, headers = self.server.pages.get(self.path, (b"hello", {}))
        self.send_response(self.server.status(self.headers))
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header(
            *(("Transfer-Encoding", "chunked") if callable(page) else ("Content-Length", len(page)))
        )
        self.end_headers()
        if callable(page):
            for chunk in page():
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")
        elif self.command != "HEAD":
            self.wfile.write(page)

    do_POST = do_HEAD = do_DELETE = do_GET

    def log_message(self, *_):
        pass


class Site(http.server.ThreadingHTTPServer):
    """A page is bytes, or a function that yields chunks. With a `folder` for its CA, it has TLS."""

    def __init__(self, folder=None, name="127.0.0.1"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seen, self.pages, self.connections = [], {}, 0
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if folder else 'http'}://{self.host}"
        if folder:
            authority = Authority(folder)
            (leaf := folder / "leaf.pem").write_bytes(authority.leaf_pem(name))
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(leaf)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
            self.authority = authority.certificate_file
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def status(self, headers):
        return 200

    def verify_request(self, *_):
        self.connections += 1
        return True

    def handle_error(self, *_):
        pass

    def page(self, body, **headers):
        """Gives its URL."""
        path = f"/page-{len(self.pages)}"
        self.pages[path] = body, {name.replace("_", "-"): value for name, value in headers.items()}
        return self.url + path


class Client:
    """A program that is pointed at a door's port."""

    def __init__(self, port, authority, password=None):
        login = base64.b64encode(f"gatewright:{password}".encode()).decode()
        self.password = password
        self._login = {"Proxy-Authorization": f"Basic {login}"} if password else {}
        self.port, self.context = port, ssl.create_default_context(cafile=authority)
        self.context.verify_flags |= ssl.VERIFY_X509_STRICT

    def connect(self, url):
        """The connection, and the target to ask it for."""
        scheme, host, path = re.fullmatch(r"(https?)://([^/]+)(.*)", url).groups()
        if scheme == "http":
            return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE), url
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=PATIENCE, context=self.context
        )
        connection.set_tunnel(host, headers=self._login)
        return connection, path or "/"

    def ask(self, url, method="GET", body=None, **headers):
        """The response, with its body in `data`."""
        connection, target = self.connect(url)
        if url.startswith("http:"):
            headers |= self._login
        try:
            connection.request(method, target, body, {k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            response.data = response.read()
            return response
        finally:
            connection.close()


def start_proxy(user, *flags):
    process = user.start("proxy", "--listen", "127.0.0.1:0", *flags, stdout=subprocess.PIPE)
    port = re.search(rb"gatewright:(\w+)@127\.0\.0\.1:(\d+)", process.stdout.readline())
    assert port, user.stderr()
    return process, Client(int(port[2]), user.state / "egress/ca.pem", port[1].decode())
