"""A real `gatewright serve`, and bare HTTP clients of both eras."""

import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import rpc
from support.rpc import Json
from support.user import User
from support.wire import PATIENCE, wait_until

PUPPET = {"command": sys.executable, "args": ["-I", "-S", str(Path(__file__).with_name("puppet.py"))]}
"""A config entry for a server of both eras that does what each call tells it to."""
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def bearer(user: User, principal: str) -> dict[str, str]:
    """The header for a new token."""
    return {"authorization": f"Bearer {user.cli('tokens', 'create', principal).stdout.strip()}"}


class Reply:
    """A response whose headers have come. Its messages are read when they are asked for."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self._connection, self._response = connection, connection.getresponse()
        self.status, self.headers = self._response.status, self._response.headers
        self.is_stream = self.headers.get_content_type() == "text/event-stream"
        self._messages = self._read()
        if not self.is_stream:
            self.body = self._response.read()
            self.close()

    def __iter__(self) -> Iterator[Any]:
        return self._messages

    def next(self) -> Any:
        """The next message, or None at the end."""
        return next(self._messages, None)

    def last(self) -> Any:
        return list(self)[-1]

    def close(self) -> None:
        self._response.close()
        self._connection.close()

    def _read(self) -> Iterator[Any]:
        if self.is_stream:
            deadline = time.monotonic() + PATIENCE  # keep-alives would hold off the socket's own
            for line in self._response:
                assert time.monotonic() < deadline, "the stream did not end"
                if line.startswith(b"data:"):
                    yield json.loads(line[5:])
            self.close()
        elif self.body:
            yield json.loads(self.body)


class Client:
    def __init__(self, port: int, path: str, headers: dict[str, str]) -> None:
        self.port, self.path, self.headers = port, path, headers

    def begin(self, method: str, body: Any = None, **headers: str | None) -> http.client.HTTPConnection:
        """Send a request without waiting. In `headers`, `_` stands for `-`, and None leaves one out."""
        usual = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        given = {name.replace("_", "-").lower(): value for name, value in (self.headers | headers).items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        data = rpc.frame(body) if isinstance(body, (dict, list)) else body
        connection.request(
            method, self.path, data, {k: v for k, v in (usual | given).items() if v is not None}
        )
        return connection

    def send(self, method: str, body: Any = None, **headers: str | None) -> Reply:
        return Reply(self.begin(method, body, **headers))

    def post(self, body: Any, **headers: str | None) -> Reply:
        return self.send("POST", body, **headers)

    def call(self, tool: str, /, **arguments: Any) -> Json:
        return self.post(rpc.call(1, tool, **arguments)).last()

    def text(self, tool: str, /, **arguments: Any) -> str:
        return self.call(tool, **arguments)["result"]["content"][0]["text"]


class StatelessClient(Client):
    """Gives each message the `_meta` and the headers of revision 2026-07-28."""

    name = "test"

    def begin(self, method: str, body: Any = None, **headers: str | None) -> http.client.HTTPConnection:
        if isinstance(body, dict):
            params, client = body.get("params", {}), {"name": self.name, "version": "1"}
            meta = rpc.STATELESS | {"io.modelcontextprotocol/clientInfo": client} | params.get("_meta", {})
            body = body | {"params": params | {"_meta": meta}}
            headers = {
                "mcp_method": body["method"],
                "mcp_name": params.get("name", params.get("uri")),
            } | headers
        return super().begin(method, body, **{"mcp_protocol_version": "2026-07-28"} | headers)


class Serving:
    """Starts `gatewright serve FLAGS` on a free port. It is stopped with `user`."""

    def __init__(
        self,
        user: User,
        servers: Json | None = None,
        *flags: str | Path,
        policy: str | None = "default: allow",
        auth: bool = False,
    ) -> None:
        config = user.write("servers.json", json.dumps({"mcpServers": servers or {"puppet": PUPPET}}))
        flags += () if policy is None else ("--policy", user.policy(policy))
        flags += () if auth else ("--no-auth",)
        # Or a test that leaves a call open would wait for it at the end.
        user.env.setdefault("GATEWRIGHT_SERVE_DRAIN_TIMEOUT", "0")
        seen = len(user.stderr()) if (user.root / "stderr").exists() else 0
        self.process = user.start(
            "serve", "--config", config, "--listen", "127.0.0.1:0", *flags, stdin=subprocess.DEVNULL
        )
        wait_until(lambda: re.search('/mcp[\n"]', user.stderr()[seen:]) or self.process.poll() is not None)
        found = re.search(r"serving https?://127\.0\.0\.1:(\d+)", user.stderr()[seen:])
        assert found, user.stderr()
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def client(self, path: str = "/mcp/puppet", **headers: str) -> Client:
        return Client(self.port, path, headers)

    def stateless(self, path: str = "/mcp/puppet", **headers: str) -> StatelessClient:
        return StatelessClient(self.port, path, headers)

    def connect(self, path: str = "/mcp/puppet", hello: Json | None = None, **headers: str) -> Client:
        """A client that has shaken hands. `hello` changes what it says."""
        client = self.client(path, **headers)
        reply = client.post(rpc.request(0, "initialize", **HELLO | (hello or {})))
        greeting = reply.last()
        assert "result" in greeting, greeting
        client.headers["mcp_session_id"] = reply.headers["mcp-session-id"]
        client.headers["mcp_protocol_version"] = greeting["result"]["protocolVersion"]
        assert client.post(rpc.notification("notifications/initialized")).status == 202
        return client

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(PATIENCE)
