"""Finds the server that a request is for, and that server's own name for what the request names."""

from collections.abc import Callable, Mapping

from gatewright.gateway.links.merged.listings import at_cursor
from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.links.merged.names import split_name, split_uri
from gatewright.gateway.mcp.messages import Id, Request
from gatewright.gateway.mcp.revisions import items, part
from gatewright.gateway.mcp.strict_json import Object

MAX_PAGES = 100

SUBJECTS = {
    "tools/call": "name",
    "prompts/get": "name",
    **dict.fromkeys(("resources/read", "resources/subscribe", "resources/unsubscribe"), "uri"),
    **dict.fromkeys(("tasks/get", "tasks/result", "tasks/update", "tasks/cancel"), "taskId"),
    "completion/complete": "ref",
}


def subject(request: Request) -> tuple[Object, str]:
    """The object and key under which a request holds its tool, prompt, resource or task."""
    key = SUBJECTS[request.method]
    if key != "ref":
        return request.params, key
    ref = part(request.params, "ref")
    if ref.get("type") == "ref/prompt":
        return ref, "name"
    return ref, "uri"


def owner(members: Mapping[str, Member], key: str, public: object) -> tuple[Member | None, str]:
    """The server that a public name belongs to, and the name without its prefix."""
    if key != "uri" or type(public) is not str:
        prefix, rest = split_name(public)
        return members.get(prefix), rest
    prefix, rest = split_uri(public)
    if prefix in members:
        return members[prefix], rest
    # A server's prose may quote its own address for a resource. That serves where it is unambiguous.
    with_resources = [member for member in members.values() if member.offers("resources")]
    likely = [member for member in with_resources if member.names.has_mentioned(public)] or with_resources
    if len(likely) == 1:
        return likely[0], public
    return None, public


def look_up(member: Member, id: Id, request: Request, rest: str, then: Callable[[str | None], None]) -> None:
    """Finds a tool's or prompt's own name, and calls `then` with it.

    It lists them if it must, since a client may know an altered name from an earlier connection.
    """
    key = "tools" if request.method == "tools/call" else "prompts"
    meta = {name: value for name, value in part(request.params, "_meta").items() if name != "progressToken"}
    listing = {"jsonrpc": "2.0", "method": f"{key}/list", "params": {"_meta": meta}}

    def ask_for_page(cursor: str | None, pages_left: int) -> None:
        member.ask(
            at_cursor(listing, cursor), lambda reply: read_page(part(reply, "result"), pages_left - 1), id
        )

    def read_page(page: Object, pages_left: int) -> None:
        for entry in items(page, key, dict):
            member.names.publish_entry(key, entry)
        own = member.names.own_name(rest)
        cursor = page.get("nextCursor")
        if own is None and type(cursor) is str and pages_left:
            ask_for_page(cursor, pages_left)
        else:
            then(own)

    known = member.names.own_name(rest)
    if known is None:
        ask_for_page(None, MAX_PAGES)
    else:
        then(known)
