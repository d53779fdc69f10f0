"""Calls the team's server, and believes only what its pinned key has signed for that very request."""

import secrets
import ssl
from typing import TypeVar

import httpx2
import msgspec

from gatewright.gateway.team import RevokedError, TeamError, signing
from gatewright.gateway.team.enrolment import Enrolment
from gatewright.gateway.team.messages import MAX_BODY_BYTES, MAX_TEXT_LENGTH, NONCE_HEADER, PATH, Signed

T = TypeVar("T")


class _Error(msgspec.Struct):
    message: str


class _Refusal(msgspec.Struct):
    error: _Error


def call(enrolled: Enrolment, name: str, request: object, answer: type[T], *, timeout: float = 10) -> T:
    """Blocks, for up to `timeout` at each wait on the socket. Raises `TeamError`."""
    nonce = secrets.token_hex(16)
    status, body = _post(enrolled, name, msgspec.json.encode(request), nonce, timeout)
    if status == 401:
        raise RevokedError(f"{enrolled.url} does not accept this laptop's token: it was revoked.")
    if status != 200:
        raise TeamError(f"{enrolled.url} answered {status}: {_reason(body)}")
    try:
        signed = msgspec.json.decode(body, type=Signed)
        context = signing.answer_to(name, nonce)
        payload = signing.verified(enrolled.key, context, signed, f"the answer of {enrolled.url}")
        return msgspec.json.decode(payload, type=answer)
    except (ValueError, RecursionError):
        raise TeamError(f"the answer of {enrolled.url} is not that of a team's server.") from None


def _post(enrolled: Enrolment, name: str, body: bytes, nonce: str, timeout: float) -> tuple[int, bytes]:
    headers = {
        "authorization": f"Bearer {enrolled.token}",
        "content-type": "application/json",
        NONCE_HEADER: nonce,
    }
    try:
        request = httpx2.Request(
            "POST",
            enrolled.url + PATH + name,
            content=body,
            headers=headers,
            extensions={"timeout": httpx2.Timeout(timeout).as_dict()},
        )
        trust = ssl.create_default_context(cadata=enrolled.authorities or None)
        # A bare transport follows no redirect, and reads no proxy variable.
        with httpx2.HTTPTransport(verify=trust, proxy=enrolled.proxy or None) as transport:
            response = transport.handle_request(request)
            received = bytearray()
            for chunk in response.iter_raw():
                received += chunk
                if len(received) > MAX_BODY_BYTES:
                    raise TeamError(f"the answer of {enrolled.url} is too large.")
            return response.status_code, bytes(received)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise TeamError(f"{enrolled.url} cannot be reached: {error or type(error).__name__}") from None


def _reason(body: bytes) -> str:
    try:
        message = msgspec.json.decode(body, type=_Refusal).error.message
    except (ValueError, RecursionError):
        return "it may not be a team's server."
    return message.removeprefix("Gatewright: ")[:MAX_TEXT_LENGTH]
