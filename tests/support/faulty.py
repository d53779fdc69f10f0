"""A real `run` and a real `serve` behind one interface, each before a server that notes what reaches it."""

import itertools
import os
import re
import resource
import sys
import time
from pathlib import Path

import pytest

from support import rpc
from support.serving import HELLO, Serving
from support.wire import Peer

SEED = int(os.environ.get("FAULTS_SEED", "1"))
KILLS = int(os.environ.get("FAULTS_KILLS", "3"))
IS_LONG = "FAULTS_LONG" in os.environ
MIB = 1 << 20

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc, prlimit or namespaces")

_numbers = itertools.count(1)


def long_only(test):
    """Left to `benchmarks/faults.py`, because of its cost."""
    test.__test__ = IS_LONG
    return test


class Gateway:
    def __init__(self, user):
        self.user = user
        script = str(Path(__file__).with_name("witness.py"))
        self.server = [sys.executable, "-I", "-S", script, str(user.root / "marks")]

    def call(self, tool, /, **arguments):
        return self.exchange(rpc.call(next(_numbers), tool, **arguments))

    def exchange(self, message):
        return list(self.messages(message))[-1]

    def rules(self, tool, /, **arguments):
        """Those that refused the call, or None if the server answered it."""
        reply = self.call(tool, **arguments)
        refusal = rpc.decision(reply)
        assert refusal or "result" in reply, reply
        return refusal and refusal["rules"]

    def cap_memory(self, size):
        resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (size, size))

    def peak_mib(self):
        return (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) >> 10
        )

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Run(Gateway):
    def __init__(self, user, policy):
        super().__init__(user)
        (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
        flags = ("--name", "witness", "--session", "one", "--policy", policy)
        self.process = user.start("run", *flags, "--", *self.server, stdin=stdin, stdout=stdout)
        os.close(stdin)
        os.close(stdout)
        self.client = Peer(replies, requests)

    def messages(self, message):
        """All that comes up to the reply, and that last."""
        self.client.send(message)
        while (found := self.client.receive()) and "method" in found:
            yield found
        yield found

    def close(self):
        self.client.close()


class Serve(Gateway):
    def __init__(self, user, policy):
        super().__init__(user)
        user.env["GATEWRIGHT_SESSION"] = "one"
        entry = {"command": self.server[0], "args": self.server[1:]}
        self.serving = Serving(user, {"witness": entry}, "--policy", policy, policy=None)
        self.process, self.client = self.serving.process, self.serving.client("/mcp/witness")

    def messages(self, message):
        """Or the refusal of the handshake, which is tried again each time until it succeeds."""
        if "mcp_session_id" not in self.client.headers:
            reply = self.client.post(rpc.request(0, "initialize", **HELLO))
            if "error" in (greeting := reply.last()):
                return iter([greeting])
            self.client.headers["mcp_session_id"] = reply.headers["mcp-session-id"]
            self.client.post(rpc.notification("notifications/initialized"))
        return iter(self.client.post(message))

    def close(self):
        pass


def words(reply):
    return reply["error"]["message"] if "error" in reply else reply["result"]["content"][0]["text"]


def marks(user):
    """Of every call that a server has received."""
    path = user.root / "marks"
    return set(path.read_text().split()) if path.exists() else set()


def allowed_marks(user):
    allowed = (receipt for receipt in user.receipts("decision") if receipt["verdict"] == "allow")
    return {receipt["action"]["arguments"].get("mark") for receipt in allowed}


def timed(action, /, *arguments, **named):
    began = time.monotonic()
    return action(*arguments, **named), round(time.monotonic() - began, 3)
