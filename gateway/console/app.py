"""The routes, and the frame that each page is put in.

The state and the log each have worker threads of their own. So the kill switch and the answers work
while the log is slow or broken, the log can be read while the state is broken, and neither stalls the loop.
"""

import asyncio
import hashlib
import threading
import time
from collections.abc import Awaitable, Callable, Collection
from typing import TypeVar

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway.console.access_tokens import SPARE_SECONDS, AccessTokens
from gatewright.gateway.console.guard import Guard
from gatewright.gateway.console.lookups import StateLookups
from gatewright.gateway.console.pages import (
    approvals,
    feed,
    grants,
    halts,
    laptops,
    overview,
    passages,
    replicas,
    sessions,
    tools,
    undo,
)
from gatewright.gateway.console.pages.page import Asked, Values
from gatewright.gateway.console.receipts import Indexing, Receipts
from gatewright.gateway.console.rendering import render, shown
from gatewright.gateway.gate.standing import flagged_tools, standings, waiting_ids
from gatewright.gateway.storage.fleet.replicas import in_fleet
from gatewright.gateway.storage.snapshots.object_store import SnapshotError
from gatewright.gateway.storage.state import EVERY_SESSION, StateError, Store

T = TypeVar("T")

_Filling = Callable[[Asked], Awaitable[Values]]


def console(store: Store, receipts: Receipts, passes: AccessTokens, hosts: Collection[str]) -> ASGIApp:
    site = _Site(store, receipts)

    async def code(_: Request) -> Response:
        return PlainTextResponse(passes.code(SPARE_SECONDS))

    routes = [
        site.from_log("/", "overview", overview.overview),
        site.from_log("/feed", "feed", feed.feed),
        site.from_log("/receipts/{seq}", "receipt", feed.receipt),
        site.from_log("/sessions", "sessions", sessions.sessions),
        site.from_log("/session", "session", sessions.session),
        site.from_log("/replicas", "replicas", replicas.replicas),
        site.from_disk("/laptops", "laptops", laptops.laptops),
        site.from_state("/approvals", "approvals", approvals.approvals),
        site.from_state("/grants", "grants", grants.grants),
        site.from_state("/tools", "tools", tools.tools),
        site.from_state("/halts", "halts", halts.halts),
        site.from_disk("/undo", "undo", undo.folders),
        site.from_disk("/snapshot", "snapshot", undo.snapshot),
        site.disk_action("/restore", undo.restore),
        site.action("/revoke", grants.revoke),
        site.action("/dismiss", passages.dismiss),
        site.action("/answer", approvals.answer),
        site.action("/accept", tools.accept),
        site.action("/halt", halts.halt),
        site.action("/resume", halts.resume),
        Route("/stamp", site.stamp),
        Route("/code", code, methods=["POST"]),
    ]
    return Guard(
        Starlette(routes=routes, exception_handlers={404: site.missing, 500: site.failed}), passes, hosts
    )


class _Site:
    def __init__(self, store: Store, receipts: Receipts) -> None:
        self._store, self._receipts = store, receipts
        self._turn = threading.Lock()

    def from_log(self, path: str, template: str, page: Callable[[Receipts, Asked], Values]) -> Route:
        def read(asked: Asked) -> Values:
            notices = {"damage": self._receipts.catch_up(), "stale": self._receipts.roster.fault}
            return {**notices, **page(self._receipts, asked)}

        return self._route(path, template, lambda asked: run_in_threadpool(read, asked))

    def from_state(self, path: str, template: str, page: Callable[[Store, Asked], Values]) -> Route:
        return self._route(path, template, lambda asked: self._with_state(lambda: page(self._store, asked)))

    def from_disk(self, path: str, template: str, page: Callable[[Asked], Values]) -> Route:
        return self._route(path, template, lambda asked: run_in_threadpool(page, asked))

    def action(self, path: str, act: Callable[[Store, Asked], str]) -> Route:
        return self._action(path, lambda asked: self._with_state(lambda: act(self._store, asked)))

    def disk_action(self, path: str, act: Callable[[Asked], str]) -> Route:
        return self._action(path, lambda asked: run_in_threadpool(act, asked))

    def _action(self, path: str, act: Callable[[Asked], Awaitable[str]]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                done = await act(request.query_params)
                return PlainTextResponse(shown(done.replace("\n", " ")))
            except (UsageError, StateError, LogError) as error:
                text = shown(str(error))
                status = 409 if isinstance(error, UsageError) else 503
                return PlainTextResponse(text[:1].upper() + text[1:], status)

        return Route(path, endpoint, methods=["POST"])

    async def stamp(self, _: Request) -> Response:
        """An open page asks for this every second, and for itself again when it changes."""
        log = await run_in_threadpool(self._receipts.stamp)
        snapshots = await run_in_threadpool(undo.stamp)
        parts = [log, snapshots, await self._with_state(self._state_stamp), time.time() // 60]
        return PlainTextResponse(hashlib.sha256(repr(parts).encode()).hexdigest())

    async def missing(self, _: Request, __: Exception) -> Response:
        return await self._problem(404, "Not found", "The console has no such page.")

    async def failed(self, _: Request, __: Exception) -> Response:
        return await self._problem(
            500, "This page failed", "The terminal that runs the console has the details."
        )

    def _route(self, path: str, template: str, fill: _Filling) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                values = await fill({**request.query_params, **request.path_params})
                return await self._page(200, template, values)
            except Indexing as indexing:
                return await self._page(202, "indexing", {"percent": indexing.percent})
            except HTTPException as error:
                title = "Not found" if error.status_code == 404 else "This address cannot be used"
                return await self._problem(error.status_code, title, error.detail)
            except StateError as error:
                return await self._problem(
                    503, "The state cannot be used", f"Calls are refused while {error}"
                )
            except SnapshotError as error:
                return await self._problem(409, "The snapshots cannot be read", str(error))
            except LogError as error:
                return await self._problem(503, "The log cannot be read", str(error))

        return Route(path, endpoint)

    async def _with_state(self, work: Callable[[], T]) -> T:
        def in_turn() -> T:
            with self._turn:
                self._store.refresh()
                return work()

        return await asyncio.to_thread(in_turn)

    async def _problem(self, status: int, title: str, detail: str) -> Response:
        return await self._page(status, "problem", {"title": title, "detail": detail, "status": status})

    async def _page(self, status: int, template: str, values: Values) -> Response:
        return HTMLResponse(await self._with_state(lambda: self._framed(template, values)), status)

    def _framed(self, template: str, values: Values) -> str:
        stopped = [*self._receipts.roster.standings.values()].count("stopped")
        frame = {"damage": "", "stale": "", "state": StateLookups(self._store), **self._standing()}
        frame |= {"in_fleet": in_fleet(), "stopped_replicas": stopped, "losses": self._receipts.logs.losses}
        return render(template, **{**frame, **values})

    def _standing(self) -> Values:
        """What every page shows of the state."""
        try:
            waiting = waiting_ids(self._store)
            held = {(pin.server, pin.tool) for pin, _ in self._store.pins.changes()}
            held |= {(each.server, each.tool) for each in flagged_tools(self._store)}
            halted, fault = self._store.halts(), ""
        except StateError as error:
            waiting, held, halted, fault = [], set(), [], str(error)
        return {
            "waiting": waiting,
            "held": sorted(held),
            "halted": [name for name in halted if name != EVERY_SESSION],
            "all_halted": EVERY_SESSION in halted,
            "state_fault": fault,
        }

    def _state_stamp(self) -> object:
        """What can change with no receipt: a policy is edited, or an approval expires."""
        try:
            approvals = [*self._store.approvals.pending(), *self._store.approvals.grants()]
            notes = [(each.approval.id, each.note) for each in standings(self._store, approvals)]
            return notes, self._store.pins.held_digests(), flagged_tools(self._store), self._store.halts()
        except StateError as error:
            return str(error)
