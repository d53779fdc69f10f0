"""The demo's MCP client, with a script where the model would be."""

import itertools
import json
from typing import IO, Any

from gatewright.errors import GatewrightError


class DemoError(GatewrightError):
    """A step did not go as the demo says it does."""


class Client:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self._ids = itertools.count(1)

    def connect(self) -> list[str]:
        """Shake hands, and return the names of the server's tools."""
        about = {"name": "demo", "version": "1"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self._send(method="notifications/initialized")
        return [tool["name"] for tool in self._request("tools/list")["tools"]]

    def call(self, tool: str, arguments: dict[str, str]) -> tuple[str, str]:
        """The verdict, and the text that the model would read."""
        result = self._request("tools/call", name=tool, arguments=arguments)
        refusal = result.get("_meta", {}).get("gatewright/decision")
        return refusal["verdict"] if refusal else "allow", "\n".join(
            part["text"] for part in result["content"]
        )

    def _request(self, method: str, **params: object) -> Any:
        self._send(id=next(self._ids), method=method, params=params)
        line = self._replies.readline()
        if not line or "result" not in (reply := json.loads(line)):
            raise DemoError(f"{method} failed: {line.decode().strip() or 'the gateway exited'}")
        return reply["result"]

    def _send(self, **members: object) -> None:
        try:
            self._requests.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")
        except BrokenPipeError:
            raise DemoError("the gateway exited") from None
