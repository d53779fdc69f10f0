"""Runs inside a sandbox: carries connections across its wall, and starts the program.

    forwarder.py PLAN COMMAND...

PLAN is the JSON that `sandbox.forwarding` writes. That module brings this file in with an interpreter, so it
may use only the standard library.
"""

import ctypes
import json
import os
import re
import selectors
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Thread, stack_size

_PR_SET_DUMPABLE = 4
_PR_SET_SECCOMP = 22
_SECCOMP_MODE_FILTER = 2
_SECCOMP_SET_MODE_FILTER = 1
_NEW_LISTENER = 8
_WAIT_KILLABLE = 32  # so that a signal does not make a call start again after it has been made
_CHUNK_BYTES = 65536
_LOOPBACK_REQUEST = re.compile(
    rb"(?P<method>[A-Z]+) (?:(?:http|ws)://)?"
    rb"(?P<host>(?:[\w.-]+\.)?localhost|sandbox|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])"
    rb"(?::(?P<port>\d{1,5}))?(?P<path>/\S*)? (?P<version>HTTP/1\.[01])\r\n"
)

Handler = Callable[[socket.socket], None]


def main(plan_text: str, *command: str) -> None:
    plan = json.loads(plan_text)
    listeners: dict[socket.socket, Handler] = {}
    for port, door in plan["proxies"]:
        listeners[_listen(port)] = partial(_proxy, door, port)
    for port, path in plan["forwards"]:
        listeners[_listen(port)] = partial(carry_out, path, b"")
    for port, descriptor in plan["published"]:
        listeners[socket.socket(fileno=descriptor)] = partial(_carry_in, port)
    _prctl(_PR_SET_DUMPABLE, 0)  # keeps the program out of the forwarder's memory; exec undoes it
    if listeners:
        _serve_in_background(listeners)
    if not (plan["supervision"] and _install_supervised(**plan["supervision"])):
        _install(plan["seccomp"])
    _become(command)


def _serve_in_background(listeners: dict[socket.socket, Handler]) -> None:
    child = os.fork()
    if child == 0:
        if os.fork() == 0:  # twice, so that the program has no child that it did not start
            _serve(listeners)
        os._exit(0)
    os.waitpid(child, 0)
    for listener in listeners:  # a published one belongs to the host's network
        listener.close()


def _listen(port: int) -> socket.socket:
    return socket.create_server(("127.0.0.1", port), backlog=128)


def _become(command: tuple[str, ...]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would pass that on
        signal.signal(number, signal.SIG_DFL)
    if os.environ.get("LC_CTYPE") == "C.UTF-8" and "LANG" not in os.environ:
        del os.environ["LC_CTYPE"]  # Python's own addition
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"gatewright: cannot start {command[0]!r}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


def _filter(seccomp: str) -> _Filter:
    code = bytes.fromhex(seccomp)
    return _Filter(len(code) // 8, code)


def _install(seccomp: str) -> None:
    program = _filter(seccomp)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def _install_supervised(channel: int, install_call: int, seccomp: str) -> bool:
    """False if the supervisor cannot act for this process, or the kernel is older than 5.19."""
    with socket.socket(fileno=channel) as supervisor:
        supervisor.send(b"?")
        if supervisor.recv(1) != b"y":
            return False
        program = _filter(seccomp)
        flags = _NEW_LISTENER | _WAIT_KILLABLE
        arguments = (install_call, _SECCOMP_SET_MODE_FILTER, flags, ctypes.addressof(program))
        listener = ctypes.CDLL(None).syscall(*map(ctypes.c_ulong, arguments))
        if listener < 0:
            return False
        socket.send_fds(supervisor, [b"!"], [listener])
        os.close(listener)
        return True


def _prctl(option: int, first: int, second: int = 0) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), f"prctl {option} failed")


def _serve(listeners: dict[socket.socket, Handler]) -> None:
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # or the program's peer would never see them close
        os.dup2(nothing, stream)
    stack_size(256 * 1024)
    with selectors.DefaultSelector() as selector:
        for listener, handler in listeners.items():
            listener.setblocking(False)
            selector.register(listener, selectors.EVENT_READ, (listener, handler))
        while True:
            for key, _ in selector.select():
                listener, handler = key.data
                with suppress(OSError, RuntimeError):  # a connection past the limits is dropped
                    Thread(target=_handle, args=(handler, listener.accept()[0]), daemon=True).start()


def _handle(handler: Handler, client: socket.socket) -> None:
    with suppress(OSError), client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        handler(client)


def _proxy(door: str, own_port: int, client: socket.socket) -> None:
    """Sends a request to the egress door, unless it is for a server that listens inside the sandbox."""
    received = client.recv(_CHUNK_BYTES)
    request = _LOOPBACK_REQUEST.match(received)
    server = None
    if request:
        port = int(request["port"] or 80)
        if port != own_port:
            server = _connect_inside(request["host"].decode(), port)
    if request is None or server is None:
        carry_out(door, received, client)
        return
    with server:
        if request["method"] == b"CONNECT":
            early = whole_head(client, received).partition(b"\r\n\r\n")[2]
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            server.sendall(early)
        else:
            server.sendall(_for_origin(request, whole_head(client, received)))
        _join(client, server)


def whole_head(client: socket.socket, received: bytes) -> bytes:
    while b"\r\n\r\n" not in received:
        more = client.recv(_CHUNK_BYTES)
        if not more or len(received) > _CHUNK_BYTES:
            raise ConnectionError("the request's head does not end")
        received += more
    return received


def _for_origin(request: re.Match[bytes], received: bytes) -> bytes:
    """Rewrites a proxy's request as a server expects it. The client's next one may be for another host."""
    head, _, body = received.partition(b"\r\n\r\n")
    headers = [line for line in head.split(b"\r\n")[1:] if not line.lower().startswith(b"proxy-")]
    if not any(line.lower().startswith(b"upgrade:") for line in headers):
        headers = [line for line in headers if not line.lower().startswith(b"connection:")]
        headers.append(b"Connection: close")
    first = b" ".join((request["method"], request["path"] or b"/", request["version"]))
    return b"\r\n".join((first, *headers, b"", body))


def _connect_inside(host: str, port: int) -> socket.socket | None:
    addresses = [host] if host.startswith("127.") else ["127.0.0.1", "::1"]
    for address in addresses:
        with suppress(OSError, OverflowError):
            server = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
            if server.connect_ex((address, port)) == 0:
                server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return server
            server.close()
    return None


def carry_out(path: str, received: bytes, client: socket.socket) -> None:
    with socket.socket(socket.AF_UNIX) as outside:
        outside.connect(path)
        outside.sendall(received)
        _join(client, outside)


def _carry_in(port: int, client: socket.socket) -> None:
    server = _connect_inside("localhost", port)
    if server:
        with server:
            _join(client, server)


def _join(client: socket.socket, server: socket.socket) -> None:
    replies = Thread(target=_copy, args=(server, client), daemon=True)
    replies.start()
    _copy(client, server)
    replies.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(_CHUNK_BYTES):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(*sys.argv[1:])
