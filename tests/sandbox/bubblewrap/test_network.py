"""Which sockets a program under bubblewrap can reach, and be reached on."""

import errno
import signal
import socket
import sys

import pytest

from gatewright.sandbox import (
    Profile,
    SandboxError,
)
from support.programs import require
from support.sandboxed import job, python, run, shell, started


@pytest.mark.parametrize("networked", [False, True])
def test_the_hosts_sockets_are_out_of_reach(user, door, networked):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(str(user.work / "socket"))
        unix.listen()
        code = f"""import socket
print(socket.socket().connect_ex({tcp.getsockname()}), flush=True)
socket.socket(socket.AF_UNIX).connect("socket")"""
        done = python(user, code, profile=Profile(read=(user.work,)), egress=door if networked else None)
    assert done.stdout == f"{errno.ECONNREFUSED}\n"
    assert "PermissionError" in done.stderr


OWN_SOCKETS = """import os, socket, sys, threading
def attempt(address, kind=socket.SOCK_STREAM):
    try:
        print(socket.socket(socket.AF_UNIX, kind).connect_ex(address))
    except OSError as error:
        print(error.errno)
servers = {address: socket.socket(socket.AF_UNIX) for address in ("/var/tmp/own", "\\0own")}
for address, server in servers.items():
    server.bind(address); server.listen(); attempt(address)
tcp = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(tcp.getsockname()))
os.symlink(sys.argv[1], "/var/tmp/link")
os.chdir("/var/tmp")
thread = threading.Thread(target=attempt, args=("own",)); thread.start(); thread.join()
attempt(sys.argv[1]); attempt("link"); attempt("\\0" + sys.argv[1]); attempt(sys.argv[1], socket.SOCK_DGRAM)
print(socket.socket().connect_ex(("127.0.0.1", int(sys.argv[2]))))"""


def test_tools_reach_their_own_unix_sockets_and_none_of_the_hosts(user):
    path = str(user.work / "socket")
    with (
        socket.create_server(path, family=socket.AF_UNIX),
        socket.create_server("\0" + path, family=socket.AF_UNIX),
        socket.create_server(("127.0.0.1", 0)) as tcp,
    ):
        command = (require("python3"), "-c", OWN_SOCKETS, path, tcp.getsockname()[1])
        confined = job(user, *command, profile=Profile(write=(user.work,)), toolchains=True)
        done = run(confined)
    refusals = [errno.EACCES, errno.EACCES, errno.ECONNREFUSED, errno.EPERM, errno.ECONNREFUSED]
    assert list(map(int, done.stdout.split())) == [0, 0, 0, 0, *refusals], done.stderr


def test_even_loopback_goes_through_the_door(user, door):
    require("curl")
    script = 'curl -s http://localhost:9/a; echo; cat "$SSL_CERT_FILE"; echo; grep SigIgn /proc/$$/status'
    done = shell(user, f"{script}; exit 3", egress=door, env={"NO_PROXY": "*", "no_proxy": "*"})
    request, authority, ignored = done.stdout.splitlines()
    assert (done.returncode, request, authority) == (3, "GET http://localhost:9/a HTTP/1.1", "authority")
    assert not int(ignored.split()[1], 16) >> (signal.SIGPIPE - 1) & 1


DEV_SERVER = """import http.server, subprocess, sys, threading
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(f"HTTP/1.0 200 OK\\r\\n\\r\\ninside {self.path}".encode())
server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Echo)
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(sys.argv[2], shell=True)"""


def test_a_server_inside_is_reached_through_the_proxy_variables(user, door):
    require("curl")
    script = "curl -s http://localhost:3000/a; curl -s --proxytunnel http://127.0.0.1:3000/b"
    assert run(job(user, sys.executable, "-c", DEV_SERVER, 3000, script, egress=door)).stdout == (
        "inside /ainside /b"
    )


def test_a_published_port_is_reached_from_outside(user):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        script = "echo up $(ls /proc/$PPID/fd); read _"
        confined = job(user, sys.executable, "-c", DEV_SERVER, port, script, published=(port,))
        with pytest.raises(SandboxError, match=f"cannot publish port {port}"):
            run(confined)
    with started(confined) as process:
        assert process.stdout.readline() == "up 0 1 2 3\n"  # its own listener, and not the host's
        with socket.create_connection(("127.0.0.1", port)) as browser:
            browser.sendall(b"GET /c HTTP/1.0\r\n\r\n")
            assert browser.makefile().read().endswith("inside /c")
