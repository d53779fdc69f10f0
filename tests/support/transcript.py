"""The relay with no door and no policy engine, for tests that read as transcripts."""

import json
from typing import Any

from gatewright.gateway.gate import CallResult, Review, Ruling
from gatewright.gateway.mcp import CLIENT, SERVER, Command, LineSplitter, Relay, Scan, Send, Side
from gatewright.policies import Call
from support import rpc

Line = tuple[str, Any]
"""("client" or "server", the message that it got), ("result", outcome) or ("report", event)."""


class CleanInspection:
    """Finds nothing. Text that holds the word `slow` waits for `Transcript.finish_scan`."""

    def __init__(self, content, ruling=None):
        self.passages = content.passages
        self.needs_scan = any("slow" in passage.text for passage in self.passages)

    def review(self, origin, *, done):
        return Review(withheld=[False] * (len(self.passages) - 1))


class Transcript:
    """Refuses the tools and methods in `refused`, and keeps every call that it was asked about."""

    def __init__(self, *refused: str, max_bytes: int = 1 << 20, max_depth: int = 200) -> None:
        self.refused = {"wipe", *refused}
        self.governed = {"tools/call", "resources/read", "prompts/get", *refused}
        self.calls: list[Call] = []
        self.commands: list[Command] = []
        self.scans: list[Scan] = []
        self.heard: list[str] = []
        self.relay = Relay(
            self,
            server="notes",
            folders=("/given",),
            max_bytes=max_bytes,
            max_depth=max_depth,
        )
        self._splitter = LineSplitter(max_bytes)

    def governs(self, method: str) -> bool:
        return method in self.governed

    def decide(self, call: Call, continues: Ruling | None = None) -> Ruling:
        self.calls.append(call)
        if (call.tool or call.method) in self.refused:
            return Ruling(call=call, verdict="deny", rules=("no",), receipt=7, explanation="Not that.")
        return Ruling(call=call, verdict="allow", rules=(), receipt=7, explanation="")

    def inspect(self, content, ruling) -> CleanInspection:
        self.heard += [passage.text for passage in content.passages]
        return CleanInspection(content)

    def finish_scan(self, index: int = 0) -> list[Line]:
        return self._lines(self.relay.scanned(self.scans.pop(index)))

    def client(self, message: object) -> list[Line]:
        return self._from(CLIENT, message)

    def server(self, message: object) -> list[Line]:
        return self._from(SERVER, message)

    def close(self) -> list[Line]:
        return self._lines(self.relay.close("the server exited"))

    def _from(self, sender: Side, message: object) -> list[Line]:
        [frame] = self._splitter.feed(rpc.frame(message) + b"\n")
        return self._lines(self.relay.receive(sender, frame))

    def _lines(self, commands: list[Command]) -> list[Line]:
        self.commands = commands
        self.scans += [command for command in commands if isinstance(command, Scan)]
        return [_line(command) for command in commands if not isinstance(command, Scan)]


def _line(command: Command) -> Line:
    if isinstance(command, Send):
        return command.to, json.loads(command.data)
    return ("result", command.outcome) if isinstance(command, CallResult) else ("report", command.event)


def brief(lines: list[Line]) -> list[tuple[Any, ...]]:
    """Without reports, and with each error cut down to (recipient, id, code)."""
    return [
        (kind, body["id"], body["error"]["code"])
        if isinstance(body, dict) and "error" in body
        else (kind, body)
        for kind, body in lines
        if kind != "report"
    ]
