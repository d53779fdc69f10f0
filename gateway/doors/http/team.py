"""`POST /team/v1/CALL`: the routes for a team's laptops. Each answer is signed for its request's nonce."""

import asyncio
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
import psycopg
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from gatewright.errors import GatewrightError
from gatewright.gateway.doors.http.access import CALLER
from gatewright.gateway.doors.http.bodies import TooLarge, read_body
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.gate.notices import Notices
from gatewright.gateway.storage.state.postgres.connection import explain
from gatewright.gateway.system import diagnostics
from gatewright.gateway.team import RevokedError, TeamError, messages, signing
from gatewright.gateway.team.server import calls, intake, laptops, questions, roles
from gatewright.gateway.team.server.laptops import Laptop
from gatewright.gateway.team.server.office import Office
from gatewright.policies import Session

THREADS = 4  # each has two connections to the database
MAX_REQUESTS = 256
MAX_REQUESTS_PER_TOKEN = 4

CALLS: dict[str, tuple[type[msgspec.Struct], Callable[[Office, Laptop, Any], object]]] = {
    "report": (messages.Report, calls.report),
    "offer": (messages.Offer, intake.wanted),
    "file": (messages.File, intake.store_file),
    "receipts": (messages.Batch, intake.append),
    "fork": (messages.Fork, intake.fork),
    "approvals": (messages.Questions, questions.exchange),
    "leave": (messages.Nothing, calls.leave),
}

_NONCE = re.compile(r"[0-9a-f]{32}")


def routes(url: str, notices: Notices) -> list[Route]:
    """`url` is the database's."""
    return [Route(messages.PATH + "{call}", _Routes(url, notices).answer, methods=["POST"])]


class _Routes:
    """The database is used on worker threads, so that an upload never holds up a call to a tool."""

    def __init__(self, url: str, notices: Notices) -> None:
        self._url = url
        self._notices = notices
        self._threads = ThreadPoolExecutor(THREADS, "team")
        self._local = threading.local()
        self._callers: list[Session] = []  # one for each open request

    async def answer(self, request: Request) -> Response:
        caller = request.scope[CALLER]
        if len(self._callers) >= MAX_REQUESTS or self._callers.count(caller) >= MAX_REQUESTS_PER_TOKEN:
            return Refusal(429, "too many requests are open. Try again").response(None)
        self._callers.append(caller)
        try:
            return Response(await self._signed_answer(request, caller), media_type="application/json")
        except Refusal as refusal:
            return refusal.response(None)
        finally:
            self._callers.remove(caller)

    async def _signed_answer(self, request: Request, caller: Session) -> bytes:
        call = request.path_params["call"]
        nonce = request.headers.get(messages.NONCE_HEADER, "")
        if call != "join" and call not in CALLS:
            raise Refusal(404, "this server does not know that call. It may need an upgrade")
        if (call == "join") != (roles.INVITATION in caller.claims):
            raise Refusal(403, "an invitation is for joining, and a laptop's token for all else")
        if not _NONCE.fullmatch(nonce):
            raise Refusal(400, f"`{messages.NONCE_HEADER}` must be 32 hex digits")
        try:
            body = await read_body(request, messages.MAX_BODY_BYTES)
        except TooLarge as error:
            raise Refusal(413, str(error)) from None
        except ClientDisconnect:
            raise Refusal(400, "the body ended early") from None
        return await asyncio.wrap_future(self._threads.submit(self._work, caller, call, nonce, body))

    def _work(self, caller: Session, call: str, nonce: str, body: bytes) -> bytes:
        try:
            request = msgspec.json.decode(body, type=messages.Joining if call == "join" else CALLS[call][0])
        except (ValueError, RecursionError) as error:
            raise Refusal(400, f"the body cannot be read: {error}") from None
        try:
            office = self._office()
            answer = _handle(office, caller, call, request)
        except RevokedError as error:
            raise Refusal(401, str(error).removesuffix(".")) from None
        except TeamError as error:
            raise Refusal(409, str(error).removesuffix(".")) from None
        except (psycopg.Error, GatewrightError) as error:
            self._close_office()
            cause = explain(self._url, error) if isinstance(error, psycopg.Error) else error
            diagnostics.warn("a laptop could not be answered", cause=cause)
            raise Refusal(503, "the server's database is unavailable") from None
        except BaseException:
            self._close_office()  # it may be in the midst of a transaction
            raise
        return msgspec.json.encode(signing.sign(office.key, signing.answer_to(call, nonce), answer))

    def _office(self) -> Office:
        office: Office | None = vars(self._local).get("office")
        if office is not None and _is_alive(office):
            office.store.refresh()
            return office
        self._close_office()
        self._local.office = office = Office(self._url, self._notices.announce)
        return office

    def _close_office(self) -> None:
        office = vars(self._local).pop("office", None)
        if office is not None:
            office.close()


def _is_alive(office: Office) -> bool:
    """The database may have restarted since this thread last used it."""
    try:
        office.connection.execute("")
    except psycopg.Error:
        return False
    return True


def _handle(office: Office, caller: Session, call: str, request: Any) -> object:
    if call == "join":
        return laptops.enrol(office, caller.principal, caller.claims, request.name)
    _, handler = CALLS[call]
    return handler(office, laptops.find(office, roles.laptop_of(caller.claims) or ""), request)
