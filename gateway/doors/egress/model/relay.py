"""Passes a request on to the model's API with the real credential, and streams the answer back."""

from collections.abc import Awaitable, Callable, Sequence

import httpcore2
from msgspec.structs import replace

from gatewright.gateway.doors.egress import calls
from gatewright.gateway.doors.egress.codings import CodingError, Inflater, inflated
from gatewright.gateway.doors.egress.hosts import Target
from gatewright.gateway.doors.egress.inspection import RefusedError
from gatewright.gateway.doors.egress.messages import (
    MAX_MODEL_BODY_LENGTH,
    Head,
    Reply,
    Request,
    end_to_end,
    header,
    plain_reply,
    without,
)
from gatewright.gateway.doors.egress.model.admission import NotAdmittedError, Presented, admit, base_of
from gatewright.gateway.doors.egress.model.apis import Credential, ModelApi
from gatewright.gateway.doors.egress.model.credentials import Credentials
from gatewright.gateway.doors.egress.model.remote_tools import check_body
from gatewright.gateway.doors.egress.model.stores import LoginError
from gatewright.gateway.doors.egress.reach import refusal
from gatewright.gateway.doors.egress.secrets import MIN_KEY_LENGTH, Scrubber, Secret, Secrets
from gatewright.gateway.gate import Gate, Restriction, Ruling

RULE = "gatewright/model"

Send = Callable[[Request, Target], Awaitable[httpcore2.Response]]


class ModelRelay:
    def __init__(self, apis: Sequence[ModelApi], gate: Gate, server: str, send: Send) -> None:
        bases = [(base_of(api.url), api) for api in apis]
        self._apis = sorted(bases, key=lambda pair: -len(pair[0].path))
        self._gate = gate
        self._server = server
        self._send = send
        self._credentials = Credentials()

    def has_host(self, request: Request) -> bool:
        """Whether one of the APIs is at the request's host and port."""
        if not self._apis:
            return False
        target = self._read(Request("CONNECT", "https", request.host, request.port)).target
        return any(base.target == target for base, _ in self._apis)

    def api_for(self, request: Request) -> ModelApi | None:
        """The API that the request is beneath, however its path is spelt."""
        if not self._apis:
            return None
        reading = self._read(Request("GET", "https", request.host, request.port, request.path))
        path = f"{reading.call.arguments['path']}/".lower()
        for base, api in self._apis:
            if base.target == reading.target and path.startswith(f"{base.path.lower()}/"):
                return api
        return None

    async def reply(self, request: Request, api: ModelApi) -> Reply:
        """Raises `RefusedError`, `CodingError`, or what `send` does."""
        if header(request.headers, b"upgrade").lower() == "websocket":
            for part in plain_reply(426, "The model's API is reached over HTTP."):  # clients then fall back
                yield part
            return
        presented = self._admit(request, api)
        try:
            response, values = await self._exchange(request, base_of(api.url).target, presented)
        except LoginError as error:
            # Not 401, at which a client would try to renew its placeholder.
            for part in plain_reply(400, f"Gatewright has no credential for the model: {error}"):
                yield part
            return
        try:
            scrubber = _scrubber(values)
            inflater = Inflater(header(response.headers, b"content-encoding"))
            yield _head(response, scrubber)
            async for chunk in response.aiter_stream():
                for piece in inflater.feed(chunk):
                    yield scrubber.feed(piece, last=False)
            inflater.finish()
            yield scrubber.feed(b"", last=True)
        finally:
            await response.aclose()

    def _admit(self, request: Request, api: ModelApi) -> list[Presented]:
        """Checks the request, and signs its receipt."""
        reading = self._read(request)
        try:
            if reading.fault:
                raise NotAdmittedError(reading.fault)
            presented = admit(request, api)
            coding = header(request.headers, b"content-encoding")
            check_body(inflated(request.body, coding, MAX_MODEL_BODY_LENGTH))
        except (NotAdmittedError, CodingError) as error:
            raise RefusedError(self._refuse(reading, str(error))) from None
        url = str(reading.call.arguments["url"]).partition("?")[0]
        if not self._gate.admit_model_request(url, request.body):
            raise RefusedError(self._refuse(reading, "The session is halted."))
        return presented

    async def _exchange(
        self, request: Request, target: Target, presented: list[Presented]
    ) -> tuple[httpcore2.Response, dict[Credential, str]]:
        """Sends the request, and once more if a credential was rejected and there is a newer one."""
        values = {each.credential: await self._credentials.value(each.credential) for each in presented}
        response = await self._send(_swapped(request, presented, values), target)
        if response.status != 401:
            return response, values
        try:
            renewed = {each: await self._credentials.value(each, value) for each, value in values.items()}
        except BaseException:
            await response.aclose()
            raise
        if renewed == values:
            return response, values
        await response.aclose()
        return await self._send(_swapped(request, presented, renewed), target), renewed

    def _read(self, request: Request) -> calls.Reading:
        """Leaves out the body, so that the conversation is neither searched nor recorded."""
        return calls.read(replace(request, body=b""), self._server)

    def _refuse(self, reading: calls.Reading, reason: str) -> Ruling:
        call = replace(reading.call, unrecorded="")
        return self._gate.decide(call, restriction=Restriction(refusal(RULE, reason)))


def _swapped(request: Request, presented: list[Presented], values: dict[Credential, str]) -> Request:
    headers = list(request.headers)
    copies = {}
    for position, prefix, credential in presented:
        value = values[credential].encode()
        headers[position] = (headers[position][0], prefix.encode() + value)
        if credential.copied_to:
            copies[credential.copied_to.encode()] = value
    # A cookie could be somebody else's login, and compression would hold a stream back.
    kept = without(headers, [b"cookie", b"accept-encoding", *copies])
    return replace(request, headers=[*kept, *copies.items(), (b"Accept-Encoding", b"identity")])


def _scrubber(values: dict[Credential, str]) -> Scrubber:
    secrets = [Secret(each.name, value.encode(), ()) for each, value in values.items()]
    return Secrets([secret for secret in secrets if len(secret.value) >= MIN_KEY_LENGTH]).scrubber()


def _head(response: httpcore2.Response, scrubber: Scrubber) -> Head:
    kept = without(end_to_end(response.headers), (b"content-length", b"content-encoding", b"set-cookie"))
    return Head(response.status, [(name, scrubber.whole(value)) for name, value in kept])
