"""A scripted model: a loopback server that makes a list of tool calls, and records what it is sent."""

import http.server
import json
import socket
import threading
import uuid
from collections.abc import Sequence
from urllib.parse import urlsplit

from support.model_apis import APIS, Api, ToolCall
from support.rpc import Json
from support.sites import Seen


class Script:
    """The calls of one turn of one conversation, which are made one at a time."""

    def __init__(self, calls: Sequence[ToolCall]) -> None:
        self._calls = calls
        self.earlier_results: list[str] | None = None
        """What the conversation held when the turn began."""
        self.results: list[str] = []
        """What came back for each call."""

    def next_call(self, results: list[str]) -> ToolCall | None:
        """The results in a request say how far the turn has come, so a retry gets the same call."""
        if self.earlier_results is None:
            self.earlier_results = results
        self.results = results[len(self.earlier_results) :]
        if len(self.results) >= len(self._calls):
            return None
        return self._calls[len(self.results)]


class Model(http.server.ThreadingHTTPServer):
    """Serves every API in `APIS` on a socket that is already listening."""

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.seen: list[Seen] = []
        self.tools: list[Json] = []
        """What the client last offered."""
        self.ending = "Done."
        """What it says when it has no call left."""
        self.play("", [])
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()

    def play(self, prompt: str, calls: Sequence[ToolCall], delegated: Sequence[ToolCall] = ()) -> None:
        """Make `calls` in the conversation that holds the prompt, and `delegated` in any other."""
        self._prompt = json.dumps(prompt)[1:-1]
        self.agent = Script(calls)
        self.subagent = Script(delegated)

    def has_seen(self, text: str) -> bool:
        return any(text.encode() in request.body for request in self.seen)

    def next_call(self, api: Api, request: Json) -> ToolCall | None:
        tools = api.tools(request)
        if not tools:  # a request on the side, as for a title
            return None
        self.tools = tools
        script = self.agent if self._prompt in json.dumps(request) else self.subagent
        return script.next_call([_as_text(result) for result in api.results(request)])


def _as_text(result: object) -> str:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list):
        return "\n".join(map(_as_text, result))
    return str(result)


class _Handler(http.server.BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, self.headers, body))
        for ending, api in APIS.items():
            if urlsplit(self.path).path.endswith(ending):
                self._stream(api, json.loads(body))
                return
        self.send_error(404)

    do_GET = do_HEAD = do_POST

    def _stream(self, api: Api, request: Json) -> None:
        call = self.server.next_call(api, request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.reply(call, f"call_{uuid.uuid4().hex[:12]}", self.server.ending):
            if "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass
