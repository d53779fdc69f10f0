"""Takes each request through the gate, to its server, and back."""

import json
import socket
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import aclosing
from functools import partial

import httpcore2

from gatewright.gateway.doors.egress import calls, upstream, websockets
from gatewright.gateway.doors.egress.codings import CodingError
from gatewright.gateway.doors.egress.delivery import Delivery
from gatewright.gateway.doors.egress.hosts import Address, Hosts, Target, known_addresses
from gatewright.gateway.doors.egress.inspection import RefusedError, ResponseInspection
from gatewright.gateway.doors.egress.message_checks import check_incoming, check_outgoing
from gatewright.gateway.doors.egress.messages import (
    MAX_BODY_LENGTH,
    MAX_MODEL_BODY_LENGTH,
    CutError,
    Head,
    Reply,
    Request,
    plain_reply,
)
from gatewright.gateway.doors.egress.model.relay import RULE as MODEL_RULE
from gatewright.gateway.doors.egress.model.relay import ModelRelay
from gatewright.gateway.doors.egress.orders import Orders
from gatewright.gateway.doors.egress.questions import Questions
from gatewright.gateway.doors.egress.reach import Reach, refusal
from gatewright.gateway.doors.egress.secrets import Secrets
from gatewright.gateway.doors.egress.source_access import SourceAccess
from gatewright.gateway.doors.egress.sources import Route, Source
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
        self.reach = Reach(orders.network, is_proxy=orders.rules_list_hosts, project=orders.project)
        self._questions = Questions(self._gate, orders.project.ask_seconds if orders.project else 0)
        self._access = SourceAccess(orders.project) if orders.project else None

    def tunnel(self, request: Request) -> tuple[Head, bytes] | None:
        """Returns the refusal of a CONNECT request, or None if the tunnel may open.

        A tunnel ends at the door, so one to a listed host needs no decision of its own.
        """
        if self._models.has_host(request):
            return None
        reading = calls.read(request, self._orders.server)
        restriction = self._restriction(reading)
        if restriction is None or restriction.lifted_by or restriction.question:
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
        route = self._route(request, reading.target)
        call = route.call(request, reading.call) if route else reading.call
        ruling = await self._questions.decide(call, self._restriction(reading, route))
        if not ruling.allowed or reading.target is None:
            raise RefusedError(ruling)
        # A package manager reads a registry's reply, and checks its digest. What it prints, hooks see.
        inspection = ResponseInspection(self._gate, ruling, scans=route is None or request.opens_websocket)
        if route and not request.opens_websocket:
            reply = self._fetch_from_source(request, route.source, ruling.call, inspection)
        else:
            reply = self._fetch(request, reading.target, ruling.call, inspection)
        outcome: Outcome = "cancelled"
        try:
            async with aclosing(reply) as parts:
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
        response = await self._send(request, target, call)
        if response.status == 101 and request.inbox:
            outgoing = partial(check_outgoing, self._gate, self._questions, call)
            incoming = partial(check_incoming, inspection, self._secrets.scrubber())
            reply = websockets.relay(response, request.inbox, outgoing, incoming)
        else:
            reply = _delivered(response, self._secrets, inspection)
        async with aclosing(response), aclosing(reply):
            async for part in reply:
                yield part
        if not inspection.is_finished:
            await inspection.finish(succeeded=True)

    async def _fetch_from_source(
        self, request: Request, source: Source, call: Call, inspection: ResponseInspection
    ) -> Reply:
        assert self._access
        send = partial(self._send, target=source.target, call=call)
        response = await self._access.send(request, source, send)
        # Only these can have reached it, and with none a download passes as it came.
        swapped = [secret for secret in self._orders.secrets if Hosts(secret.hosts).covers(source.target)]
        secrets = Secrets([*swapped, *self._access.secrets(source)])
        async with aclosing(response), aclosing(_delivered(response, secrets, inspection)) as parts:
            async for part in parts:
                yield part

    async def _send(self, request: Request, target: Target, call: Call) -> httpcore2.Response:
        known = known_addresses(target.host)
        addresses = known or await self._look_up(request.scheme, target)
        if not known:
            ssrf_refusal = self.reach.by_address(target, addresses)
            if ssrf_refusal:
                raise RefusedError(self._refuse(call, ssrf_refusal))
        # A real secret never crosses the network in the clear.
        is_loopback = bool(known) and all(address.is_loopback for address in known)
        if request.scheme == "https" or is_loopback:
            request = self._secrets.swap_in(request, target)
        response = await self._upstream.send(request, target, addresses)
        if response.status == 101 and not request.opens_websocket:
            await response.aclose()
            raise CodingError("It switches to another protocol.")
        return response

    async def _send_to_model(self, request: Request, target: Target) -> httpcore2.Response:
        """The user chose this address, so it may be a private one."""
        addresses = known_addresses(target.host) or await self._look_up(request.scheme, target)
        return await self._upstream.send(request, target, addresses)

    async def _look_up(self, scheme: str, target: Target) -> Sequence[Address]:
        try:
            return await self._resolve(target.host)
        except socket.gaierror:
            if self._upstream.is_proxied(scheme, target):  # behind some proxies, no outside name resolves
                return ()
            raise

    def _route(self, request: Request, target: Target | None) -> Route | None:
        if self._orders.project is None or target is None:
            return None
        return self._orders.project.route(request, target)

    def _restriction(self, reading: calls.Reading, route: Route | None = None) -> Restriction | None:
        if reading.target is None:
            return Restriction(refusal("gatewright/request", reading.fault or ""))
        naming: Collection[str] = ()
        if self._orders.rules_list_hosts:
            naming = self._policy.current.rules_naming(*reading.target)
        return self.reach.by_name(reading.target, naming, route)

    def _refuse(self, call: Call, why: Refusal) -> Ruling:
        """Refuses a call through the gate, so that the refusal has a receipt."""
        return self._gate.decide(call, restriction=Restriction(why))


def _delivered(response: httpcore2.Response, secrets: Secrets, inspection: ResponseInspection) -> Reply:
    head = Head(response.status, response.headers, response.extensions.get("reason_phrase", b""))
    return Delivery(head, secrets.scrubber(), inspection).reply(response.aiter_stream())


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
    if MODEL_RULE not in ruling.rules:  # a client shows those that matter, and the rest is its telemetry
        diagnostics.warn("refused a request", why=" ".join(reasons), receipt=ruling.receipt)
    return plain_reply(403, ruling.explanation, [(b"Gatewright-Decision", json.dumps(decision).encode())])
