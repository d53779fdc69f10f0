"""Limits the time of each request, and brings a new server to where the old one was.

A door calls `is_overdue` a few times a second. If so, it performs `abandon`, replaces the server, and
performs `resume`. Once there is a `failure`, it ends the connection.
"""

import json
import time
from collections.abc import Callable
from functools import partial

from gatewright.gateway.mcp.commands import CLIENT, SERVER, Command, Send, Side
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.observer import RelayObserver
from gatewright.gateway.mcp.relay import Relay
from gatewright.gateway.mcp.routing import member
from gatewright.gateway.mcp.setup import Setup, Step
from gatewright.gateway.mcp.strict_json import encode

START_SECONDS = 120.0
"""For a new server to get through the handshake and list its tools."""
MAX_PAGES = 256

# A start may download the server, and the last two are meant to stay open.
_UNTIMED = ("initialize", "server/discover", "subscriptions/listen", "tasks/result")
_FOR_A_PERSON = ("elicitation/create", "sampling/createMessage")


class CallTimeout(RelayObserver):
    def __init__(self, relay: Relay, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.failure: str | None = None
        self._relay = relay
        self._seconds = seconds
        self._clock = clock
        self._checked_at = clock()
        self._spent: dict[Exchange, float] = {}
        self._setup = Setup()
        # While a new server is being set up:
        self._steps: list[Step] = []
        self._pages = 0
        self._ready_by: float | None = None
        relay.add_observer(self)

    def is_overdue(self, *, listening: bool = True) -> bool:
        """Time does not count while a person is being asked, or the door is not `listening` to the server."""
        now = self._clock()
        elapsed = now - self._checked_at
        self._checked_at = now
        if self._ready_by is not None:
            if now > self._ready_by:
                self.failure = "the server was restarted, and did not become ready"
            return False
        if not listening or any(asked.method in _FOR_A_PERSON for asked in self._relay.open_requests(SERVER)):
            elapsed = 0
        self._spent = {
            exchange: self._spent[exchange] + elapsed if exchange in self._spent else 0
            for exchange in self._relay.open_requests(CLIENT)
            if exchange.method not in _UNTIMED and not exchange.answered
        }
        return any(spent >= self._seconds for spent in self._spent.values())

    def abandon(self) -> list[Command]:
        """Fails what the old server owes."""
        for exchange in self._relay.open_requests(CLIENT):
            self._setup.speak_like(exchange.params)
        return self._relay.forget_server(self._why_failed)

    def resume(self) -> list[Command]:
        """The new server's answers are inspected like any others, so pins see its tools before any call."""
        self._steps = self._setup.steps()
        self._pages = 0
        self._ready_by = self._clock() + START_SECONDS
        self._relay.pause_client()
        return self._next_step()

    def forwarding(self, sender: Side, request: Request) -> Request:
        if sender == CLIENT and request.id is None:
            self._setup.told(request.method)
        return request

    def answered(self, exchange: Exchange, reply: bytes) -> None:
        if exchange.method in Setup.METHODS and _result_of(reply) is not None:
            self._setup.agreed(exchange.method, exchange.params)

    def _why_failed(self, exchange: Exchange) -> str:
        which = "this" if self._spent.get(exchange, 0) >= self._seconds else "another"
        return (
            f"{which} request ran past the time limit of {self._seconds:g} s, so the server was restarted. "
            "Whether this one took effect is unknown"
        )

    def _next_step(self) -> list[Command]:
        commands: list[Command] = []
        while self._steps:
            step = self._steps.pop(0)
            if not step.method.startswith("notifications/"):
                return commands + self._relay.ask_server(*step, on_reply=partial(self._step_answered, step))
            notice = {"jsonrpc": "2.0", "method": step.method, "params": step.params}
            commands.append(Send(SERVER, encode(notice)))
        self._ready_by = None
        return commands + self._relay.resume_client()

    def _step_answered(self, step: Step, reply: bytes) -> list[Command]:
        result = _result_of(reply)
        cursor = member(result, "nextCursor")
        if step.method == "initialize" and result is None:
            self.failure = "the server was restarted, and refused the handshake"
        elif step.method == "tools/list" and result is None and self._setup.has_tools:
            self.failure = "the server was restarted, and would not list its tools"
        elif step.method == "tools/list" and cursor:
            self._steps.insert(0, Step("tools/list", {**step.params, "cursor": cursor}))
            self._pages += 1
            if self._pages > MAX_PAGES:
                self.failure = "the server was restarted, and its list of tools has no end"
        if self.failure:
            return []
        return self._next_step()


def _result_of(reply: bytes) -> object:
    return member(json.loads(reply), "result")
