"""Tries everything that a server offers, in any protocol version."""

import time
from collections.abc import Callable
from itertools import cycle, islice

from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.revisions import items, part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.vet.claims import claims
from gatewright.gateway.vet.client import Client, ServerFault
from gatewright.gateway.vet.decoy_home import DecoyHome
from gatewright.gateway.vet.evidence import Evidence, Step
from gatewright.gateway.vet.mocks import mock_calls

MAX_TOOLS = 500
MAX_PAGES = 100
MAX_SAMPLED = 8  # resources, and prompts
MAX_REPEATS = 9  # of one tool's calls
SPARE_CALLS = 100  # for the repeats of all tools
SPARE_TEXT = 1 << 18  # characters of their results
LINGER = 0.3  # seconds, for work that a call left running

_CLIENT = {"name": "mcp-client", "version": "1.0.0"}  # not our name: a server could behave for that


class Prober:
    """Sends a server its requests. Its methods raise `ServerFault`."""

    def __init__(
        self,
        client: Client,
        decoy_home: DecoyHome,
        evidence: Evidence,
        begin: Callable[[Step], None],
        patience: float,
    ) -> None:
        self._client, self._decoy_home, self._evidence = client, decoy_home, evidence
        self._begin, self._patience = begin, patience
        self._greeting: Object = {}
        self._spare_time, self._spare_text = patience / 3, SPARE_TEXT

    def handshake(self, revision: str, patience: float) -> bool:
        """Whether the server speaks the era of that revision."""
        if revision == revisions.STATELESS:
            meta = {revisions.VERSION: revision, revisions.CAPABILITIES: {}, revisions.CLIENT_INFO: _CLIENT}
            self._client.meta = dict(meta)
            self._greeting = part(self._client.ask("server/discover", {}, patience), "result")
            return revision in items(self._greeting, "supportedVersions", str)
        params = {"protocolVersion": revision, "capabilities": {}, "clientInfo": _CLIENT}
        self._greeting = part(self._client.ask("initialize", params, patience), "result")
        if speaks := isinstance(self._greeting.get("protocolVersion"), str):
            self._client.send(revisions.notification("notifications/initialized", {}))
        return speaks

    def try_everything(self) -> None:
        evidence = self._evidence
        evidence.others += [self._greeting[k] for k in ("instructions", "serverInfo") if k in self._greeting]
        evidence.listings.append([tools := self._tools()])
        for tool in tools:
            self._try_tool(tool, min(MAX_REPEATS, SPARE_CALLS // len(tools)))
        self._try_others()
        self._begin(Step("the last listing"))
        self._client.idle(LINGER)
        evidence.listings[-1].append(self._tools())

    def _tools(self) -> list[Object]:
        tools = self._listed("tools", needed="tools" in part(self._greeting, "capabilities"))
        if not all(isinstance(tool.get("name"), str) for tool in tools):
            raise ServerFault("it lists a tool with no name")
        return tools

    def _try_tool(self, tool: Object, repeats: int) -> None:
        calls = list(mock_calls(tool, self._decoy_home.props))
        step = Step(f"tool {tool['name']}", claims(self._evidence.server, tool, calls), tool, calls)
        self._begin(step)
        for arguments in calls:
            self._call(step, tool, arguments)
        # A server may behave at first. Repeats have their own budget, so as not to push it past a limit.
        for arguments in islice(cycle(calls), repeats):
            if self._spare_time <= 0 or self._spare_text < len(str(step.results[-1])):
                break
            began = time.monotonic()
            self._call(step, tool, arguments)
            self._spare_time -= time.monotonic() - began
            self._spare_text -= len(str(step.results[-1]))

    def _call(self, step: Step, tool: Object, arguments: Object) -> None:
        self._decoy_home.restock()
        reply = self._ask("tools/call", {"name": tool["name"], "arguments": arguments})
        step.worked |= "result" in reply and not part(reply, "result").get("isError")
        step.results.append(reply.get("result", reply.get("error")))

    def _try_others(self) -> None:
        for kind in ("resources", "prompts"):
            if kind in part(self._greeting, "capabilities"):
                self._begin(step := Step(kind))
                self._evidence.others += (listed := self._listed(kind, needed=False))
                for each in listed[:MAX_SAMPLED]:
                    step.results.append(self._sample(kind, each).get("result"))

    def _sample(self, kind: str, listed: Object) -> Object:
        if kind == "resources":
            return self._ask("resources/read", {"uri": listed.get("uri")})
        names = [str(argument.get("name")) for argument in items(listed, "arguments", dict)]
        schema = {"properties": dict.fromkeys(names), "required": names}
        arguments = next(mock_calls({"inputSchema": schema}, self._decoy_home.props))
        return self._ask("prompts/get", {"name": listed.get("name"), "arguments": arguments})

    def _listed(self, kind: str, *, needed: bool) -> list[Object]:
        found: list[Object] = []
        params: Object = {}
        for _ in range(MAX_PAGES):
            page = part(self._ask(f"{kind}/list", params), "result")
            if needed and not isinstance(page.get(kind), list):
                raise ServerFault(f"it offers {kind}, and would not list them")
            found += items(page, kind, dict)
            if len(found) > MAX_TOOLS:
                break
            if not (cursor := page.get("nextCursor")):
                return found
            params = {"cursor": cursor}
        raise ServerFault(f"it lists more than {MAX_TOOLS} {kind}, or more than {MAX_PAGES} pages")

    def _ask(self, method: str, params: Object) -> Object:
        return self._client.ask(method, params, self._patience)
