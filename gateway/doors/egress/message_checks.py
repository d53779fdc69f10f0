"""Takes each message on a WebSocket through the gate."""

from gatewright.gateway.doors.egress import calls
from gatewright.gateway.doors.egress.inspection import RefusedError, ResponseInspection
from gatewright.gateway.doors.egress.questions import Questions
from gatewright.gateway.doors.egress.secrets import Scrubber
from gatewright.gateway.doors.egress.websockets import Message
from gatewright.gateway.gate import CallResult, Gate
from gatewright.policies import Call


async def check_outgoing(gate: Gate, questions: Questions, opening: Call, message: Message) -> Message:
    """Each message is a call of its own, with a receipt."""
    ruling = await questions.decide(calls.message_call(opening, message), None)
    if not ruling.allowed:
        raise RefusedError(ruling)
    gate.record_result(CallResult(ruling, "ok"))
    return message


async def check_incoming(inspection: ResponseInspection, scrubber: Scrubber, message: Message) -> Message:
    if isinstance(message, bytes):
        return await inspection.message(scrubber.whole(message), "")
    text = await inspection.message(scrubber.whole(message.encode()), "text/plain")
    return text.decode(errors="replace")
