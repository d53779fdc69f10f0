"""The merged handshake: the first request that each server gets, and the one result that the client gets."""

from collections.abc import Collection

from gatewright.gateway.links.merged.member import Member
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.messages import Request
from gatewright.gateway.mcp.revisions import CAPABILITIES, CLIENT_INFO, HANDSHAKES, VERSION, part
from gatewright.gateway.mcp.strict_json import Object

_TASKS = "io.modelcontextprotocol/tasks"


def for_servers(first: Request) -> Object:
    """`initialize` or `server/discover`, to match the client's first request."""
    if first.method != "initialize":
        meta = {k: v for k, v in first.params["_meta"].items() if k in (VERSION, CAPABILITIES, CLIENT_INFO)}
        return {"jsonrpc": "2.0", "method": "server/discover", "params": {"_meta": meta}}
    # Tasks that ran in the client would be open to every server, whichever had started them.
    capabilities = {k: v for k, v in part(first.params, "capabilities").items() if k != "tasks"}
    params = first.params | {"protocolVersion": _negotiated_version(first), "capabilities": capabilities}
    return first.members | {"params": params}


def for_client(request: Request, members: Collection[Member]) -> Object:
    """The result of `initialize` or `server/discover`. It allows for servers that are not up yet."""
    capabilities: Object = {
        "tools": {"listChanged": True},
        "prompts": {"listChanged": True},
        "resources": {"listChanged": True, "subscribe": True},
        "completions": {},
        "logging": {},
    }
    result: Object = {"capabilities": capabilities}
    instructions = "\n\n".join(filter(None, map(_instructions, members)))
    if instructions:
        result["instructions"] = instructions
    if request.method == "initialize":
        if any(member.offers("tasks") for member in members):
            capabilities["tasks"] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
        return result | {"protocolVersion": _negotiated_version(request), "serverInfo": revisions.identity()}
    if any(
        _TASKS in part(part(member.initialize_result, "capabilities"), "extensions") for member in members
    ):
        capabilities["extensions"] = {_TASKS: {}}
    return result | {"supportedVersions": [revisions.STATELESS]}


def _negotiated_version(initialize: Request) -> object:
    asked = initialize.params.get("protocolVersion")
    if asked in HANDSHAKES:
        return asked
    return HANDSHAKES[0]


def _instructions(member: Member) -> str:
    text = member.initialize_result.get("instructions")
    if type(text) is not str or not text:
        return ""
    return f"About the tools whose names start with {member.names.prefix}__:\n{text}"
