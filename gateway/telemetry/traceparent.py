"""Takes a request's parent span from its `traceparent` header."""

from opentelemetry import context
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from gatewright.gateway.mcp.messages import Message, Request
from gatewright.gateway.telemetry.tracing import carrying, parent_in


def with_parent(message: Message, headers: Headers) -> Message:
    """Copies the header's parent span into the request's `_meta`, unless that has one.

    It must travel with the message, since a link may hold a request back or send it from another task.
    """
    if not isinstance(message, Request) or message.id is None or "traceparent" not in headers:
        return message
    if parent_in(message.params.get("_meta")):
        return message
    return carrying(message, parent_in(dict(headers)))


def under_parent(app: ASGIApp) -> ASGIApp:
    """Runs `app` under the header's parent span. It is for routes that decide in the request's own task."""

    async def traced(scope: Scope, receive: Receive, send: Send) -> None:
        token = context.attach(parent_in(dict(Headers(scope=scope))))
        try:
            await app(scope, receive, send)
        finally:
            context.detach(token)

    return traced
