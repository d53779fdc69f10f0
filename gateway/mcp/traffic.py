"""The open requests and tasks of both sides, and every way in which one ends."""

from collections.abc import Callable, Sequence

from gatewright.gateway.gate import CallResult
from gatewright.gateway.mcp import replies
from gatewright.gateway.mcp.commands import CLIENT, OTHER_SIDE, SERVER, Command, Send, Side
from gatewright.gateway.mcp.exchanges import Exchange, Exchanges
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, as_id
from gatewright.gateway.mcp.observer import RelayObserver
from gatewright.gateway.mcp.outcomes import Outcomes
from gatewright.gateway.mcp.strict_json import encode

SUBSCRIPTION = "subscriptions/listen"


class Traffic:
    def __init__(self, observers: Sequence[RelayObserver]) -> None:
        self._observers = observers
        # Both are keyed by the side that asked.
        self.exchanges = {side: Exchanges() for side in OTHER_SIDE}
        self.outcomes = {side: Outcomes() for side in OTHER_SIDE}

    def answer(
        self, asker: Side, exchange: Exchange, data: bytes, results: list[CallResult]
    ) -> list[Command]:
        """Ends a request with this reply."""
        self.exchanges[asker].end(exchange.id)
        if exchange.on_reply:
            return [*results, *exchange.on_reply(data)]
        if asker == CLIENT:
            for observer in self._observers:
                observer.answered(exchange, data)
        if exchange.batch is None:
            return [Send(asker, data), *results]
        exchange.batch.add(data, results)
        return exchange.batch.release()

    def fail(self, asker: Side, exchange: Exchange, reason: str) -> list[Command]:
        """Ends a request with an error of the gateway's. Whether it took effect is unknown."""
        error = replies.error(exchange.id, INTERNAL_ERROR, reason)
        return self.answer(asker, exchange, error, exchange.results("unknown"))

    def cancel(self, sender: Side, target: object) -> list[Command]:
        id = as_id(target)
        if id is None:
            return []
        asker = sender
        if sender == SERVER and not self.exchanges[SERVER].is_open(id):
            # A subscription is the one request of the client's that a server may cancel.
            candidate = self.exchanges[CLIENT].find(id)
            if candidate and candidate.method == SUBSCRIPTION:
                asker = CLIENT
        exchange = self.exchanges[asker].cancel(id)
        if exchange is None:
            return []
        if asker == CLIENT:
            for observer in self._observers:
                observer.cancelled(exchange)
        commands = exchange.batch.release() if exchange.batch else []
        exchange.batch = None
        return [*commands, *exchange.results("cancelled")]

    def close(self, reason: str) -> list[Command]:
        """No more replies will come: fails every open request, and ends every task."""
        commands: list[Command] = []
        for asker in OTHER_SIDE:
            for exchange in self.exchanges[asker].open():
                if exchange.on_reply:
                    self.exchanges[asker].end(exchange.id)
                else:
                    commands += self.fail(asker, exchange, reason)
            commands += self.outcomes[asker].abandon()
        return commands

    def forget_server(self, reason: Callable[[Exchange], str]) -> list[Command]:
        """Fails what a server that is being replaced owes. A reply that only waits for a scan carries on."""
        commands: list[Command] = []
        for exchange in self.exchanges[CLIENT].open():
            if not exchange.answered:
                commands += self.fail(CLIENT, exchange, reason(exchange))
        for asked in self.exchanges[SERVER].open():
            notice = {
                "jsonrpc": "2.0",
                "method": "notifications/cancelled",
                "params": {"requestId": asked.id},
            }
            commands.append(Send(CLIENT, encode(notice)))
            commands += asked.results("cancelled")
        self.exchanges[SERVER] = Exchanges()
        for outcomes in self.outcomes.values():
            commands += outcomes.abandon()
        return commands
