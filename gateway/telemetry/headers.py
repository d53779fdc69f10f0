"""Takes a request's parent from its `traceparent` header."""

from opentelemetry import context
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from gatewright.gateway.mcp.messages import Message, Request
from gatewright.gateway.telemetry.tracing import carrying, parent_in


def adopted(message: Message, headers: Headers) -> Message:
    """It goes into `_meta`, unless that has its own: the links may hold a request back, or share a task."""
    if not isinstance(message, Request) or message.id is None or "traceparent" not in headers:
        return message
    return message if parent_in(message.params.get("_meta")) else carrying(message, parent_in(dict(headers)))


def under_parent(app: ASGIApp) -> ASGIApp:
    """For routes that decide within the request's own task."""

    async def traced(scope: Scope, receive: Receive, send: Send) -> None:
        token = context.attach(parent_in(dict(Headers(scope=scope))))
        try:
            await app(scope, receive, send)
        finally:
            context.detach(token)

    return traced
