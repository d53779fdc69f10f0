"""Takes each request through the gate, to its server, and back."""

import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import aclosing

import httpcore2

from gatewright.gateway.doors.egress import calls, upstream
from gatewright.gateway.doors.egress.codings import CodingError
from gatewright.gateway.doors.egress.delivery import Delivery
from gatewright.gateway.doors.egress.hosts import Address, Target, known_addresses
from gatewright.gateway.doors.egress.inspection import RefusedError, ResponseInspection
from gatewright.gateway.doors.egress.messages import (
    MAX_BODY_LENGTH,
    MAX_MODEL_BODY_LENGTH,
    CutError,
    Head,
    Reply,
    Request,
    plain_reply,
)
from gatewright.gateway.doors.egress.model.relay import ModelRelay
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.doors.egress.reach import Reach, refusal
from gatewright.gateway.doors.egress.secrets import Secrets
from gatewright.gateway.gate import CallResult, Outcome, Refusal, Restriction, Ruling, report_fault
from gatewright.gateway.gate.gates import Gates
from gatewright.gateway.system import diagnostics
from gatewright.policies import Call

Resolver = Callable[[str], Awaitable[Sequence[Address]]]


class Door:
    def __init__(self, gates: Gates, orders: Orders, resolve: Resolver = upstream.resolve) -> None:
        self._policy = gates.policy
        self._orders = orders
        self._resolve = resolve
        self._gate = gates.open(orders.session, orders.server, orders.caller, serves_tools=False)
        self._secrets = Secrets(orders.secrets)
        self._upstream = upstream.Upstream()
        self._models = ModelRelay(orders.models, self._gate, orders.server, self._send_to_model)
        self.reach = Reach(orders.network, is_proxy=orders.rules_list_hosts)

    def tunnel(self, request: Request) -> tuple[Head, bytes] | None:
        """Returns the refusal of a CONNECT request, or None if the tunnel may open.

        A tunnel ends at the door, so one to a listed host needs no decision of its own.
        """
        if self._models.has_host(request):
            return None
        reading = calls.read(request, self._orders.server)
        restriction = self._restriction(reading)
        if restriction is None or restriction.lifted_by:
            return None
        return _refused(self._refuse(reading.call, restriction.refusal))

    def max_body_length(self, request: Request) -> int:
        return MAX_MODEL_BODY_LENGTH if self._models.api_for(request) else MAX_BODY_LENGTH

    async def answer(self, request: Request) -> Reply:
        """Yields the response's head, then its body. Raises `CutError` on a failure after the head."""
        has_begun = False
        try:
            api = self._models.api_for(request)
            reply = self._models.reply(request, api) if api else self._exchange(request)
            async with aclosing(reply) as parts:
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
        """Decides the request, fetches its response, and records how it ended."""
        reading = calls.read(request, self._orders.server)
        ruling = self._gate.decide(reading.call, restriction=self._restriction(reading))
        if not ruling.allowed or reading.target is None:
            raise RefusedError(ruling)
        inspection = ResponseInspection(self._gate, ruling)
        outcome: Outcome = "cancelled"
        try:
            async with aclosing(self._fetch(request, reading.target, ruling.call, inspection)) as parts:
                async for part in parts:
                    yield part
        except Exception:
            outcome = "error"
            raise
        finally:
            if inspection.is_finished:
                self._gate.record_result(CallResult(ruling, "ok", inspection.body, inspection.labels))
            else:
                self._gate.record_result(CallResult(ruling, outcome, labels=inspection.labels))

    async def _fetch(
        self, request: Request, target: Target, call: Call, inspection: ResponseInspection
    ) -> Reply:
        known = known_addresses(target.host)
        addresses = known or await self._resolve(target.host)
        if not known:
            ssrf_refusal = self.reach.by_address(target, addresses)
            if ssrf_refusal:
                raise RefusedError(self._refuse(call, ssrf_refusal))
        # A real secret never crosses the network in the clear.
        is_loopback = bool(known) and all(address.is_loopback for address in known)
        if request.scheme == "https" or is_loopback:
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

    async def _send_to_model(self, request: Request, target: Target) -> httpcore2.Response:
        """The user chose this address, so it may be a private one."""
        addresses = known_addresses(target.host) or await self._resolve(target.host)
        return await self._upstream.send(request, target, addresses)

    def _restriction(self, reading: calls.Reading) -> Restriction | None:
        if reading.target is None:
            return Restriction(refusal("gatewright/request", reading.fault or ""))
        naming: Collection[str] = ()
        if self._orders.rules_list_hosts:
            naming = self._policy.current.rules_naming(*reading.target)
        return self.reach.by_name(reading.target, naming)

    def _refuse(self, call: Call, why: Refusal) -> Ruling:
        """Refuses a call through the gate, so that the refusal has a receipt."""
        return self._gate.decide(call, restriction=Restriction(why))


def _failed(error: Exception) -> tuple[Head, bytes]:
    if isinstance(error, RefusedError):
        return _refused(error.refusal)
    if isinstance(error, CodingError):
        return plain_reply(502, f"Gatewright withheld a response that it could not check. {error}")
    if isinstance(error, upstream.FAULTS):
        return plain_reply(502, f"Gatewright got no answer from the server: {upstream.failure(error)}.")
    cause = report_fault("refused a request that could not be checked", error)
    return plain_reply(403, f"Gatewright could not check this exchange, because of {cause}.")


def _refused(ruling: Ruling) -> tuple[Head, bytes]:
    decision: dict[str, object] = {
        "verdict": ruling.verdict,
        "rules": ruling.rules,
        "receipt": ruling.receipt,
    }
    if ruling.approval:
        decision["approval"] = ruling.approval
    # Many programs show only the status, and none shows the body of a refused CONNECT.
    reasons = ruling.explanation.split("\n")[1:]
    diagnostics.warn("refused a request", why=" ".join(reasons), receipt=ruling.receipt)
    return plain_reply(403, ruling.explanation, [(b"Gatewright-Decision", json.dumps(decision).encode())])
