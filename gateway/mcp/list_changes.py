"""Tells a client that a tool which the gateway left out of a listing can now be listed."""

from gatewright.gateway.gate import Gate
from gatewright.gateway.mcp import revisions
from gatewright.gateway.mcp.commands import CLIENT, Command, Send
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.revisions import part
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.traffic import SUBSCRIPTION

_CHANGED = "notifications/tools/list_changed"


def advertise(result: Object, gate: Gate) -> bool:
    """Makes a handshake's result promise the notice, if one may be needed. Returns whether it changed.

    Some clients listen only for what was promised.
    """
    tools = part(result, "capabilities").get("tools")
    if type(tools) is not dict or tools.get("listChanged") is True or not gate.omissions.are_likely():
        return False
    tools["listChanged"] = True
    return True


def notices(open_requests: list[Exchange], *, has_handshake: bool) -> list[Command]:
    """With no handshake, a notice goes only to the subscriptions that asked for it."""
    if has_handshake:
        return [Send(CLIENT, revisions.notification(_CHANGED, {}))]
    return [
        Send(CLIENT, revisions.notification(_CHANGED, {"_meta": {revisions.SUBSCRIPTION: exchange.id}}))
        for exchange in open_requests
        if exchange.method == SUBSCRIPTION
        and part(exchange.params, "notifications").get("toolsListChanged") is True
    ]
