"""`POST /v1/check`, `/v1/report` and `/v1/claims`: the gate for an agent that does not speak MCP."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable, Collection

from msgspec.structs import asdict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from gatewright.audit import LogError
from gatewright.gateway.doors.http.access import CALLER
from gatewright.gateway.doors.http.bodies import TooLarge, read_body
from gatewright.gateway.doors.http.scans import Scans
from gatewright.gateway.gate import cause_of
from gatewright.gateway.gate.checks import Checks, NotPendingError
from gatewright.gateway.mcp.strict_json import Object, encode
from gatewright.gateway.mcp.tool_results import ReportedResult, read_call, read_json
from gatewright.gateway.storage.state import StateError
from gatewright.policies import Session

MAX_BODY_BYTES = 16 << 20

_Handler = Callable[[Session, Object, int], Awaitable[Response]]


def routes(
    checks: Checks, scans: Scans, servers: Collection[str] = (), session: str | None = None
) -> list[Route]:
    """The API's routes. With no `session`, each principal has its own.

    `servers` are the MCP servers' names. They are refused here, since a report under one could fake what its
    tools have done.
    """
    api = _Api(checks, scans, servers, session)
    return [
        _route("/v1/check", api.check, required=("tool", "arguments")),
        _route("/v1/report", api.report, required=("id", "result"), optional=("error",)),
        _route("/v1/claims", api.claims, required=("message",)),
    ]


class _Api:
    def __init__(self, checks: Checks, scans: Scans, servers: Collection[str], session: str | None) -> None:
        self._checks = checks
        self._scans = scans
        self._servers = servers
        self._session = session

    async def check(self, caller: Session, body: Object, size: int) -> Response:
        try:
            call = read_call(body["tool"], body["arguments"])
        except ValueError as error:
            raise HTTPException(400, str(error)) from None
        if call.server in self._servers:
            raise HTTPException(400, f"{call.server} is an MCP server here. Call it, or use another name")
        ruling, id = self._checks.check(self._session or caller.principal, caller, call, size)
        decision: Object = {"verdict": ruling.verdict, "rules": ruling.rules, "receipt": ruling.receipt}
        if id is not None:
            return _answer(200, {**decision, "id": id})
        if ruling.approval:
            decision["approval"] = ruling.approval
        # Not 200, so that a client which looks only at the status does not go ahead.
        return _answer(403, {**decision, "text": ruling.explanation})

    async def report(self, caller: Session, body: Object, size: int) -> Response:
        failed = body.get("error", False)
        if not isinstance(body["id"], str) or not isinstance(failed, bool):
            raise HTTPException(400, "`id` must be a string, and `error` true or false")
        try:
            gate, ruling = self._checks.take(caller.principal, body["id"])
        except NotPendingError as error:
            raise HTTPException(404, str(error)) from None
        result = ReportedResult(gate, ruling, body["result"], error=failed)
        if result.inspection.needs_scan:
            try:
                await self._scans.run(result.inspection.scan, size)
            except asyncio.CancelledError:  # the drain has run out
                result.abandon()
                raise HTTPException(503, "the gateway was stopped before the result was scanned") from None
        text, review = result.deliver()
        return _answer(200, {"text": text, "withheld": review.refusal is not None})

    async def claims(self, caller: Session, body: Object, _: int) -> Response:
        if not isinstance(body["message"], str):
            raise HTTPException(400, "`message` must be a string")
        try:
            check = self._checks.claim_check(self._session or caller.principal)
            found = await asyncio.to_thread(check.compare, body["message"])
            check.record(found, blocked=False)
        except (LogError, StateError) as error:
            raise HTTPException(503, f"the claims were not checked: {cause_of(error)}") from None
        return _answer(200, {"discrepancies": [{**asdict(each), "text": str(each)} for each in found]})


def _route(path: str, handler: _Handler, required: Collection[str], optional: Collection[str] = ()) -> Route:
    """A POST route whose body must be a JSON object with exactly the given members."""

    async def endpoint(request: Request) -> Response:
        try:
            body, size = await _read(request)
            if not isinstance(body, dict) or body.keys() - set(optional) != set(required):
                members = [*(f"`{key}`" for key in required), *(f"perhaps `{key}`" for key in optional)]
                raise HTTPException(400, f"the body must be an object with just {', '.join(members)}")
            return await handler(request.scope[CALLER], body, size)
        except HTTPException as error:
            return _answer(error.status_code, {"error": {"code": -32000, "message": error.detail}})

    return Route(path, endpoint, methods=["POST"])


async def _read(request: Request) -> tuple[object, int]:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the Content-Type must be application/json")
    try:
        data = await read_body(request, MAX_BODY_BYTES)
        return read_json(data.removeprefix(BOM_UTF8)), len(data)
    except TooLarge as error:
        raise HTTPException(413, str(error)) from None
    except ClientDisconnect:
        raise HTTPException(400, "the body ended early") from None
    except ValueError as error:
        raise HTTPException(400, f"the body cannot be read: {error}") from None


def _answer(status: int, document: Object) -> Response:
    return Response(encode(document), status, media_type="application/json")
