"""Joins one page of a listing from every server. Our cursor holds each server's own, so none is stored."""

import asyncio
import base64
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.mcp import strict_json
from gatewright.gateway.mcp.revisions import items, part
from gatewright.gateway.mcp.strict_json import Object

PATIENCE_SECONDS = 5.0
"""How long one server may keep the others' answers back."""
STALLED_SECONDS = 60.0

KEYS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "tasks/list": "tasks",
}


class _Page(NamedTuple):
    member: Member
    method: str
    cursor: str | None


def read_cursor(cursor: object) -> dict[str, str] | None:
    """Decodes our cursor into each server's own, by prefix. None if it is not one of ours."""
    if type(cursor) is not str:
        return None
    try:
        cursors, _ = strict_json.decode(base64.urlsafe_b64decode(cursor), 2)
    except ValueError:
        return None
    if type(cursors) is not dict or not cursors:
        return None
    if any(type(own) is not str for own in cursors.values()):
        return None
    return cursors


class Listings:
    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self._stalled: dict[_Page, asyncio.TimerHandle] = {}
        # Kept for the next listing, or a server that is always slow would never be in one.
        self._late: dict[tuple[Member, str], Object] = {}

    def gather(
        self,
        request: Object,
        members: Iterable[Member],
        cursors: dict[str, str] | None,
        then: Callable[[Object], None],
    ) -> None:
        """Asks each server for its page, and calls `then` with those that come within `PATIENCE_SECONDS`."""
        method = request["method"]
        pages: list[_Page] = []
        for member in members:
            if not member.offers(method.partition("/")[0]):
                continue
            if cursors is None:
                pages.append(_Page(member, method, None))
            elif member.names.prefix in cursors:
                pages.append(_Page(member, method, cursors[member.names.prefix]))
        replies: dict[_Page, Object | None] = {page: None for page in pages if page not in self._stalled}
        done = False

        def finish() -> None:
            nonlocal done
            done = True
            timer.cancel()
            for page, reply in replies.items():
                if reply is None and page not in self._stalled and page.member.state == "up":
                    self._stall(page)
            then(_join(KEYS[method], {page.member: reply for page, reply in replies.items() if reply}))

        def collect(page: _Page, reply: Object) -> None:
            if done:
                self._on_late_reply(page, reply)
                return
            replies[page] = reply
            if all(replies.values()):
                finish()

        timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, finish)
        if not replies:
            finish()
        for page in replies:
            self._ask(page, request, collect)

    def forget(self, member: Member) -> None:
        for page in [page for page in self._stalled if page.member is member]:
            self._stalled.pop(page).cancel()
        self.invalidate(member)

    def invalidate(self, member: Member) -> None:
        """Drops the late pages that were kept for a server, since its lists have changed."""
        for method in KEYS:
            self._late.pop((member, method), None)

    def _ask(self, page: _Page, request: Object, collect: Callable[[_Page, Object], None]) -> None:
        member, method, cursor = page
        reply = None
        if cursor is None:
            reply = self._late.pop((member, method), None)
        if reply:
            collect(page, reply)
        else:
            member.ask(at_cursor(request, cursor), lambda reply: collect(page, reply))

    def _stall(self, page: _Page) -> None:
        self._stalled[page] = asyncio.get_running_loop().call_later(STALLED_SECONDS, self._give_up, page)

    def _give_up(self, page: _Page) -> None:
        if page.member.is_running("tools/call", "tasks/result"):
            self._stall(page)  # A server that does one thing at a time is busy, not stuck.
        else:
            page.member.give_up("it stopped answering")

    def _on_late_reply(self, page: _Page, reply: Object) -> None:
        member, method, cursor = page
        timer = self._stalled.pop(page, None)
        if timer:
            timer.cancel()
            if cursor is None and "result" in reply and method != "tasks/list":
                self._late[member, method] = reply
                self._announce(method.partition("/")[0])


def at_cursor(request: Object, cursor: str | None) -> Object:
    """A copy of a listing request that asks for the page at `cursor`."""
    params = {key: value for key, value in part(request, "params").items() if key != "cursor"}
    if cursor is not None:
        params["cursor"] = cursor
    return request | {"params": params}


def _join(key: str, replies: dict[Member, Object]) -> Object:
    entries = []
    cursors = {}
    for member, reply in replies.items():
        page = part(reply, "result")
        entries += [entry for entry in items(page, key, dict) if member.names.publish_entry(key, entry)]
        cursor = page.get("nextCursor")
        if type(cursor) is str:
            cursors[member.names.prefix] = cursor
    if not cursors:
        return {key: entries}
    return {key: entries, "nextCursor": base64.urlsafe_b64encode(strict_json.encode(cursors)).decode()}
