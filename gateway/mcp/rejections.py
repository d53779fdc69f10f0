"""What the relay does with a message that it cannot pass on."""

from gatewright.gateway.gate import report_fault
from gatewright.gateway.mcp import replies
from gatewright.gateway.mcp.commands import CLIENT, OTHER_SIDE, SERVER, Command, Report, Side
from gatewright.gateway.mcp.exchanges import Batch, Exchange
from gatewright.gateway.mcp.holds import Holds
from gatewright.gateway.mcp.messages import INTERNAL_ERROR, Malformed, Request, Response
from gatewright.gateway.mcp.traffic import Traffic


class Rejections:
    def __init__(self, traffic: Traffic, holds: Holds) -> None:
        self._traffic = traffic
        self._holds = holds

    def malformed(self, sender: Side, fault: Malformed, batch: Batch | None) -> list[Command]:
        """Tells whoever waits for the message, or sent it, that it was rejected."""
        exchange = self._awaiting(sender, fault)
        if sender == SERVER and not exchange and not fault.asks:
            return [Report("output that is not protocol", sender, fault.excerpt.decode(errors="replace"))]

        commands: list[Command] = [Report("rejected a message", sender, fault.problem)]
        if sender == CLIENT and fault.answers and self._holds.is_question(fault.id):
            return commands + self._holds.answered(fault.id, None)
        if exchange:
            reason = f"the {sender}'s reply was rejected because {fault.problem}"
            commands += self._traffic.fail(OTHER_SIDE[sender], exchange, reason)
        if (fault.asks or not exchange) and (sender == CLIENT or fault.id is not None):
            # A broken reply's id is the other side's, and may also name an open request of the sender's.
            id = None if fault.answers and not fault.asks else fault.id
            error = replies.error(id, fault.code, f"the message was rejected because {fault.problem}")
            commands += replies.send(sender, error, batch)
        return commands

    def internal_error(
        self, sender: Side, message: Request | Response, batch: Batch | None, error: Exception
    ) -> list[Command]:
        """Nothing has been sent yet, so an error costs one message and not the session."""
        report_fault("a message could not be handled", error, sender=sender)
        problem = f"handling it failed with {type(error).__name__}"
        asks = isinstance(message, Request)
        fault = Malformed(INTERNAL_ERROR, problem, b"", message.id, asks=asks, answers=not asks)
        return self.malformed(sender, fault, batch)

    def _awaiting(self, sender: Side, fault: Malformed) -> Exchange | None:
        """The request that the rejected message seems to answer."""
        if not fault.answers or fault.id is None:
            return None
        exchange = self._traffic.exchanges[OTHER_SIDE[sender]].find(fault.id)
        if exchange is None or exchange.answered:
            return None
        return exchange
