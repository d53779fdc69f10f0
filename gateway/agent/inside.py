"""Runs inside the sandbox as `gatewright hook` and `gatewright run`, and passes their work to the gate.

    inside.py PORT TOKEN CALLED_AS ARGUMENT...

It may use only the standard library, and imports little, since every tool call waits for it. A request is one
line of words, and then a stream.
"""

import _socket
import os
import sys

BLOCK = 2  # the exit status with which a hook refuses a call
HOOK_SECONDS = 55  # some clients let a tool run after waiting 60


def main(port: str, token: str, called_as: str, *words: str) -> int:
    gate = _Gate(int(port), token)
    try:
        if words[:1] == ("hook",):
            return _hook(gate, called_as)
        if words[:1] == ("run",):
            return _run(gate, words[1:])
    except (OSError, ValueError) as error:
        return _fail(f"Gatewright refused this call: its gate outside the sandbox did not answer ({error}).")
    return _fail("gatewright: this is the sandbox of `gatewright agent`. The user can run that outside it.")


class _Gate:
    def __init__(self, port: int, token: str) -> None:
        self._port = port
        self._token = token

    def ask(self, kind: str, subject: str) -> _socket.socket:
        connection = _socket.socket()
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connection.connect(("127.0.0.1", self._port))
        connection.sendall(f"{self._token} {kind} {os.fsencode(subject).hex()}\n".encode())
        return connection


def _hook(gate: _Gate, called_as: str) -> int:
    connection = gate.ask("hook", called_as)
    connection.settimeout(HOOK_SECONDS)
    connection.sendall(sys.stdin.buffer.read())
    connection.shutdown(_socket.SHUT_WR)
    status, length = map(int, _line(connection).split())
    reply = b"".join(iter(lambda: connection.recv(1 << 16), b""))
    if len(reply) < length:
        raise ConnectionError("its answer was cut short")
    sys.stdout.buffer.write(reply[:length])
    sys.stderr.buffer.write(reply[length:])
    return status


def _run(gate: _Gate, words: tuple[str, ...]) -> int:
    """The gate says where the server runs. Its options are read outside, from the client's settings."""
    import subprocess
    from threading import Thread

    at = words.index("--") if "--" in words else len(words)
    options = [piece for word in words[:at] for piece in word.split("=", 1)]
    command = words[at + 1 :]
    name = options[options.index("--name") + 1] if "--name" in options[:-1] else ""
    client = gate.ask("client", name)
    place, _, ticket = _line(client).partition(" ")
    if place == "unknown":
        if not command or "--sandbox" in options:
            return _fail("gatewright: only the user's own settings can name a remote or sandboxed server.")
        os.execvp(command[0], command)  # the hook judges its calls
    Thread(target=_send, args=(0, client), daemon=True).start()
    if place == "outside":
        _receive(client, 1)
        return 0

    relay = gate.ask("server", ticket)
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    assert server.stdin
    assert server.stdout
    Thread(target=_send, args=(server.stdout.fileno(), relay), daemon=True).start()
    Thread(target=_receive, args=(relay, server.stdin.fileno()), daemon=True).start()
    _receive(client, 1)
    server.terminate()
    return server.poll() or 0


def _line(connection: _socket.socket) -> str:
    line = b""
    while not line.endswith(b"\n"):
        byte = connection.recv(1)
        if not byte:
            raise ConnectionError("it closed the connection")
        line += byte
    return line.decode().strip()


def _send(source: int, sink: _socket.socket) -> None:
    try:
        while data := os.read(source, 1 << 16):
            sink.sendall(data)
        sink.shutdown(_socket.SHUT_WR)
    except OSError:
        return


def _receive(source: _socket.socket, sink: int) -> None:
    try:
        with open(sink, "wb") as file:
            while data := source.recv(1 << 16):
                file.write(data)
                file.flush()
    except OSError:
        return


def _fail(message: str) -> int:
    print(message, file=sys.stderr)
    return BLOCK


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stderr.flush()
    if sys.argv[4:5] == ["hook"]:
        sys.stdout.flush()
    os._exit(status)
