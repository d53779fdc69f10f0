"""Serves the page, lists what waits for an approver, and takes their answers."""

from importlib.resources import files
from typing import Literal

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gatewright.audit import Log, LogError
from gatewright.gateway.doors.http.access.guard import CALLER, PAGE_API, PAGE_FILES
from gatewright.gateway.doors.http.bodies import TooLarge, read_body
from gatewright.gateway.doors.http.refusals import Refusal
from gatewright.gateway.storage.answers import Answer, record
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.storage.state.approvals import Approval, ApprovalStore
from gatewright.gateway.system import diagnostics

MAX_LISTED = 50
MAX_BODY_BYTES = 4096

_FILES = (("page.html", "text/html"), ("page.css", "text/css"), ("page.js", "text/javascript"))
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
}


class _Given(msgspec.Struct):
    id: str
    digest: str  # of the action that was shown
    answer: Literal["allowed", "denied"]


def routes(store: ApprovalStore, log: Log) -> list[Route]:
    answering = _Answering(store, log)
    return [
        *(_file_route(path, *file) for path, file in zip(PAGE_FILES, _FILES, strict=True)),
        Route(f"{PAGE_API}calls", answering.calls),
        Route(f"{PAGE_API}answer", answering.answer, methods=["POST"]),
    ]


def _file_route(path: str, name: str, media_type: str) -> Route:
    content = files(__package__).joinpath(name).read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return Route(path, serve)


class _Answering:
    def __init__(self, store: ApprovalStore, log: Log) -> None:
        self._store = store
        self._log = log

    async def calls(self, request: Request) -> Response:
        approver = request.scope[CALLER].principal
        id = request.query_params.get("id")
        try:
            waiting = [each for each in self._store.pending() if _is_for(approver, each)]
        except StateError as error:
            return _unavailable(error)
        calls = [_shown(each) for each in waiting if id in (None, each.id)]
        return JSONResponse({"approver": approver, "calls": calls[:MAX_LISTED]}, headers=_HEADERS)

    async def answer(self, request: Request) -> Response:
        approver = request.scope[CALLER].principal
        try:
            given = msgspec.json.decode(await read_body(request, MAX_BODY_BYTES), type=_Given)
        except (TooLarge, ClientDisconnect, ValueError, RecursionError) as error:
            return Refusal(400, f"the answer cannot be read: {error}").response(None)
        try:
            is_recorded = self._record(approver, given)
        except (StateError, LogError) as error:
            return _unavailable(error)
        if not is_recorded:
            return Refusal(409, "this call is not waiting for you, so nothing was changed").response(None)
        return JSONResponse({"outcome": given.answer}, headers=_HEADERS)

    def _record(self, approver: str, given: _Given) -> bool:
        approval = self._store.find(given.id)
        if approval is None or approval.digest != given.digest or not _is_for(approver, approval):
            return False
        return record(self._store, self._log, approval, Answer(given.answer, "page", by=approver))


def _is_for(approver: str, approval: Approval) -> bool:
    """The caller was taken out of its approvers when it was opened."""
    subject = approval.subject
    return approval.state == "pending" and bool(subject.caller) and approver in (subject.approvers or ())


def _shown(approval: Approval) -> dict[str, object]:
    return {
        "id": approval.id,
        "digest": approval.digest,
        "caller": approval.subject.caller,
        "opened": approval.opened // 1_000_000,
        "question": approval.subject.question,
    }


def _unavailable(error: Exception) -> Response:
    diagnostics.warn("an approver could not be answered", cause=error)
    return Refusal(503, "the gateway's state or log is unavailable. Try again").response(None)
