"""Takes each request through the gate, to its server, and back."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing

from gatewright.errors import GatewrightError
from gatewright.gateway.doors.egress import calls, upstream
from gatewright.gateway.doors.egress.codings import CodingError
from gatewright.gateway.doors.egress.delivery import Delivery
from gatewright.gateway.doors.egress.hosts import Address, Target, known_addresses
from gatewright.gateway.doors.egress.inspection import Inspection, WithheldError
from gatewright.gateway.doors.egress.messages import CutError, Head, Reply, Request, plain_reply
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.doors.egress.reach import Reach, refusal
from gatewright.gateway.doors.egress.secrets import Secrets
from gatewright.gateway.gate import Outcome, Ruling
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.gate.ruling import Refusal, cause_of
from gatewright.gateway.system import diagnostics
from gatewright.policies import Call, Decision

Resolver = Callable[[str], Awaitable[Sequence[Address]]]


class _RefusedError(GatewrightError):
    def __init__(self, ruling: Ruling) -> None:
        self.refusal = ruling


class Door:
    def __init__(self, gates: Gates, orders: Orders, resolve: Resolver = upstream.resolve) -> None:
        self._policy, self._orders, self._resolve = gates.policy, orders, resolve
        self._gate = gates.open(orders.session, orders.server, orders.caller)
        self._secrets, self._upstream = Secrets(orders.secrets), upstream.Upstream()
        self.reach = Reach(orders.network, is_proxy=orders.rules_list_hosts)

    def tunnel(self, request: Request) -> tuple[Head, bytes] | None:
        """A tunnel ends at the door, so one to a listed host needs no decision of its own."""
        reading = calls.read(request, self._orders.server)
        if (obstacle := self._obstacle(reading, None)) is None:
            return None
        return _refused(self._bar(reading.call, obstacle))

    async def answer(self, request: Request) -> Reply:
        has_begun = False
        try:
            async with aclosing(self._exchange(request)) as parts:
                async for part in parts:
                    has_begun = True
                    yield part
        except Exception as error:
            head, body = _failed(error)
            if has_begun:
                raise CutError from None
            yield head
            yield body

    async def _exchange(self, request: Request) -> Reply:
        reading = calls.read(request, self._orders.server)
        ruling = self._gate.decide(reading.call, confinement=lambda d: self._obstacle(reading, d))
        if not ruling.allowed or reading.target is None:
            raise _RefusedError(ruling)
        inspection = Inspection(self._gate, ruling)
        outcome: Outcome = "cancelled"
        try:
            async with aclosing(self._fetch(request, reading.target, ruling.call, inspection)) as parts:
                async for part in parts:
                    yield part
        except Exception:
            outcome = "error"
            raise
        finally:
            self._gate.record_result(ruling, "ok" if inspection.is_finished else outcome)

    async def _fetch(self, request: Request, target: Target, call: Call, inspection: Inspection) -> Reply:
        known = known_addresses(target.host)
        addresses = known or await self._resolve(target.host)
        if not known and (obstacle := self.reach.by_address(target, addresses)):
            raise _RefusedError(self._bar(call, obstacle))
        if request.scheme == "https" or (known and all(address.is_loopback for address in known)):
            request = self._secrets.swap_in(request, target)
        response = await self._upstream.send(request, target, addresses)
        try:
            if response.status == 101:
                raise CodingError("It switches to another protocol.")
            head = Head(response.status, response.headers, response.extensions.get("reason_phrase", b""))
            delivery = Delivery(head, self._secrets.scrubber(), inspection)
            async with aclosing(delivery.reply(response.aiter_stream())) as parts:
                async for part in parts:
                    yield part
        finally:
            await response.aclose()

    def _obstacle(self, reading: calls.Reading, decision: Decision | None) -> Refusal | None:
        if (target := reading.target) is None:
            return refusal("gatewright/request", reading.fault or "")
        naming = self._policy.current.rules_naming(*target) if self._orders.rules_list_hosts else ()
        return self.reach.by_name(target, decision, naming)

    def _bar(self, call: Call, obstacle: Refusal) -> Ruling:
        return self._gate.decide(call, confinement=lambda _: obstacle)


def _failed(error: Exception) -> tuple[Head, bytes]:
    if isinstance(error, _RefusedError | WithheldError):
        return _refused(error.refusal)
    if isinstance(error, CodingError):
        return plain_reply(502, f"Gatewright withheld a response that it could not check. {error}")
    if isinstance(error, upstream.FAULTS):
        return plain_reply(502, f"Gatewright got no answer from the server: {upstream.failure(error)}.")
    diagnostics.warn("refused a request that could not be checked", cause=(cause := cause_of(error)))
    return plain_reply(403, f"Gatewright could not check this exchange, because of {cause}.")


def _refused(ruling: Ruling) -> tuple[Head, bytes]:
    decision: dict[str, object] = {
        "verdict": ruling.verdict,
        "rules": ruling.rules,
        "receipt": ruling.receipt,
    }
    decision |= {"approval": ruling.approval} if ruling.approval else {}
    # Many programs show only the status, and none shows the body of a refused CONNECT.
    diagnostics.warn(
        "refused a request", why=" ".join(ruling.explanation.split("\n")[1:]), receipt=ruling.receipt
    )
    return plain_reply(403, ruling.explanation, [(b"Gatewright-Decision", json.dumps(decision).encode())])
