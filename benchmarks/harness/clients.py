"""Bare MCP clients of the echo server. An SDK client would cost more than what is being measured."""

import http.client
import itertools
import json
import sys
import time

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Client:
    ids = itertools.count()

    def request(self, method, params):
        """Return the result, and the seconds between writing the request and reading it."""
        data = json.dumps({"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params})
        began = time.perf_counter()
        reply = self.exchange(data.encode())
        elapsed = time.perf_counter() - began
        if b'"result"' not in reply:
            sys.exit(f"{method} failed: {reply[:500]!r}")
        return json.loads(reply.rpartition(b"\ndata: ")[2])["result"], elapsed

    def echo(self, text, **more):
        result, elapsed = self.request("tools/call", {"name": "echo", "arguments": {"text": text}, **more})
        if result["content"][0]["text"] != text:
            sys.exit(f"the call was not relayed: {str(result)[:500]}")
        return elapsed


class Stdio(Client):
    def __init__(self, process):
        self.process = process

    def begin(self):
        self.request("initialize", HELLO)
        self.process.stdin.write(INITIALIZED + b"\n")
        self.request("tools/list", {})

    def exchange(self, data):
        self.process.stdin.write(data + b"\n")
        self.process.stdin.flush()
        return self.process.stdout.readline()


class Http(Client):
    def __init__(self, port, path, token):
        self.path, self.connection = path, http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
        }
        self.begin()

    def begin(self):
        self.request("initialize", HELLO)
        self.headers["MCP-Protocol-Version"] = HELLO["protocolVersion"]
        self.exchange(INITIALIZED)
        self.request("tools/list", {})

    def exchange(self, data):
        self.connection.request("POST", self.path, data, self.headers)
        response = self.connection.getresponse()
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        return response.read()


class Stateless(Http):
    """The echo server knows only the handshake, so this also passes the bridge between the eras."""

    def begin(self):
        self.headers |= {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "echo"}

    def echo(self, text):
        return super().echo(text, _meta=STATELESS)
