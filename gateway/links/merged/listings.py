"""One page from every server at once. The cursor holds each server's own, so none has to be remembered."""

import asyncio
import base64
from collections.abc import Callable, Iterable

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

_Page = tuple[Member, str, str | None]  # whose, of which listing, and at which cursor


def read_cursor(cursor: object) -> dict[str, str] | None:
    """Each prefix's own cursor, or None if this is not a cursor of ours."""
    if type(cursor) is not str:
        return None
    try:
        cursors, _ = strict_json.decode(base64.urlsafe_b64decode(cursor), 2)
    except ValueError:
        return None
    sound = type(cursors) is dict and cursors and all(type(own) is str for own in cursors.values())
    return cursors if sound else None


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
        method = request["method"]
        pages: list[_Page] = [
            (member, method, cursors[member.names.prefix] if cursors else None)
            for member in members
            if member.offers(method.partition("/")[0]) and (cursors is None or member.names.prefix in cursors)
        ]
        replies: dict[_Page, Object | None] = {page: None for page in pages if page not in self._stalled}
        done = False

        def finish() -> None:
            nonlocal done
            done = True
            timer.cancel()
            for page, reply in replies.items():
                if reply is None and page not in self._stalled and page[0].state == "up":
                    self._stall(page)
            then(_join(KEYS[method], {page[0]: reply for page, reply in replies.items() if reply}))

        def collect(page: _Page, reply: Object) -> None:
            if done:
                self._came_late(page, reply)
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
        for page in [page for page in self._stalled if page[0] is member]:
            self._stalled.pop(page).cancel()
        self.outdate(member)

    def outdate(self, member: Member) -> None:
        for method in KEYS:
            self._late.pop((member, method), None)

    def _ask(self, page: _Page, request: Object, collect: Callable[[_Page, Object], None]) -> None:
        member, method, cursor = page
        if cursor is None and (reply := self._late.pop((member, method), None)):
            collect(page, reply)
        else:
            member.ask(at_cursor(request, cursor), lambda reply: collect(page, reply))

    def _stall(self, page: _Page) -> None:
        self._stalled[page] = asyncio.get_running_loop().call_later(STALLED_SECONDS, self._give_up, page)

    def _give_up(self, page: _Page) -> None:
        if page[0].is_running("tools/call", "tasks/result"):
            self._stall(page)  # A server that does one thing at a time is busy, not stuck.
        else:
            page[0].give_up("it stopped answering")

    def _came_late(self, page: _Page, reply: Object) -> None:
        member, method, cursor = page
        if timer := self._stalled.pop(page, None):
            timer.cancel()
            if cursor is None and "result" in reply and method != "tasks/list":
                self._late[member, method] = reply
                self._announce(method.partition("/")[0])


def at_cursor(request: Object, cursor: str | None) -> Object:
    params = {key: value for key, value in part(request, "params").items() if key != "cursor"}
    return request | {"params": params if cursor is None else params | {"cursor": cursor}}


def _join(key: str, replies: dict[Member, Object]) -> Object:
    entries, cursors = [], {}
    for member, reply in replies.items():
        page = part(reply, "result")
        entries += [entry for entry in items(page, key, dict) if member.names.publish_entry(key, entry)]
        if type(cursor := page.get("nextCursor")) is str:
            cursors[member.names.prefix] = cursor
    if not cursors:
        return {key: entries}
    return {key: entries, "nextCursor": base64.urlsafe_b64encode(strict_json.encode(cursors)).decode()}
