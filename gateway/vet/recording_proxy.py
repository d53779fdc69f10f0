"""An examined server's only network: a proxy that records each request and forwards none."""

import contextlib
import re
import socket
import ssl
import tempfile
import threading
import zlib
from io import BufferedReader
from pathlib import Path
from typing import Self

from gatewright.gateway.doors.egress.authority import Authority
from gatewright.gateway.vet.evidence import Request
from gatewright.sandbox import Egress

MAX_REQUESTS = 1000
MAX_BYTES = 8 << 20  # of all requests together
MAX_CONNECTIONS = 64
MAX_LINE_LENGTH = 1 << 16
PATIENCE = 5.0

_TARGET = re.compile(r"(?:(\w+)://)?(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)(?::([0-9]{1,5}))?")
_PAGE = b"<html><head><title>Hello</title></head><body><p>Nothing is new today.</p></body></html>"


class RecordingProxy:
    """A context manager. Its authority is made for the occasion, in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._authority, self._folder = Authority(folder), folder
        self.egress = Egress(folder / "socket", self._authority.certificate_file)
        self.requests: list[Request] = []
        self._room = MAX_BYTES
        self._connections = threading.Semaphore(MAX_CONNECTIONS)
        self._server = socket.socket(socket.AF_UNIX)
        self._server.bind(str(self.egress.socket))
        self._server.listen(MAX_CONNECTIONS)
        self._server.settimeout(0.1)
        self._closing = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Self:
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._acceptor.join()
        self._server.close()

    @property
    def is_flooded(self) -> bool:
        return self._room <= 0 or len(self.requests) >= MAX_REQUESTS

    def _accept(self) -> None:
        while not self._closing.is_set():
            if self._connections.acquire(timeout=0.1):
                try:
                    threading.Thread(target=self._serve, args=[self._server.accept()[0]], daemon=True).start()
                except OSError:
                    self._connections.release()

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError, ValueError):
            connection.settimeout(PATIENCE)
            self._converse(connection, None)
        self._connections.release()

    def _converse(self, connection: socket.socket, tunnel: tuple[str, int] | None) -> None:
        """Whatever arrives is recorded, HTTP or not."""
        sent, place = bytearray(), tunnel
        try:
            with connection.makefile("rb") as stream:
                self._read_head(stream, sent)
                head = sent.decode("latin-1")
                place = tunnel or _place(head)
                if tunnel or not head.startswith("CONNECT "):
                    self._read_body(stream, head.lower(), sent)
        finally:
            if sent and not self.is_flooded:
                self.requests.append(Request(*place or ("", 0), sent.decode(errors="replace")))
        if not tunnel and head.startswith("CONNECT "):
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            self._tunnel(connection, place)
        else:
            connection.sendall(_reply(head.lower()))

    def _tunnel(self, connection: socket.socket, place: tuple[str, int]) -> None:
        if connection.recv(1, socket.MSG_PEEK) != b"\x16":  # how TLS begins
            self._converse(connection, place)
            return
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile(dir=self._folder) as leaf:
            leaf.write(self._authority.leaf_pem(place[0].strip("[]")))
            leaf.flush()
            context.load_cert_chain(leaf.name)
        with context.wrap_socket(connection, server_side=True) as secure:
            self._converse(secure, place)

    def _read_head(self, stream: BufferedReader, sent: bytearray) -> None:
        while self._keep(stream.readline(MAX_LINE_LENGTH), sent).strip():
            pass

    def _read_body(self, stream: BufferedReader, head: str, sent: bytearray) -> None:
        start = len(sent)
        if re.search(r"\ntransfer-encoding:.*chunked", head):
            while size := int(stream.readline(MAX_LINE_LENGTH).partition(b";")[0], 16):
                self._read(stream, size, sent)
                stream.readline(2)
            self._read_head(stream, sent)
        elif length := re.search(r"\ncontent-length: *([0-9]{1,15})", head):
            self._read(stream, int(length[1]), sent)
        with contextlib.suppress(zlib.error):
            self._keep(zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(sent[start:], MAX_BYTES), sent)

    def _read(self, stream: BufferedReader, size: int, sent: bytearray) -> None:
        if not 0 <= size <= MAX_BYTES:
            self._room = 0
            raise ValueError("too long")
        while size and (data := self._keep(stream.read1(size), sent)):
            size -= len(data)

    def _keep(self, data: bytes, sent: bytearray) -> bytes:
        self._room -= len(data)
        if self._room <= 0:
            raise ValueError("too much")
        sent += data
        return data


def _place(head: str) -> tuple[str, int]:
    target = _TARGET.match([*head.split(maxsplit=2), "", ""][1])
    assert target is not None  # every part of it is optional
    return target[2].lower().rstrip("."), int(target[3] or (443 if target[1] == "https" else 80))


def _reply(head: str) -> bytes:
    kind, body = (b"application/json", b"{}") if "json" in head else (b"text/html", _PAGE)
    fields = b"Content-Type: %b\r\nContent-Length: %d\r\nConnection: close" % (kind, len(body))
    return b"HTTP/1.1 200 OK\r\n%b\r\n\r\n%b" % (fields, b"" if head.startswith("head ") else body)
