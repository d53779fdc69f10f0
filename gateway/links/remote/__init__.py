"""A link to an MCP server at a URL, over Streamable HTTP or the older HTTP+SSE transport.

- `link` takes the client's frames, and sends each as a `Post` (`posts`). The `Inbox` there matches what comes
  back, so that every request gets exactly one reply.
- `sessions` picks the transport, `streamable` or `sse`, and renews a session that the server has lost.
- `client` does the HTTP, with the URL and headers of `address` and the OAuth token of `credentials`.
- `stdio_proxy` runs the link as a child process, for `gatewright run --url`.

A URL or header may hold a key, so no error or log line quotes one. Start reading at `link`.
"""

from gatewright.gateway.links import Opener
from gatewright.gateway.links.servers import Remote

__all__ = ["remote"]


def remote(server: Remote, *, max_bytes: int) -> Opener:
    """Opens links to `server`. Raises `UsageError` for a URL or header that cannot be sent.

    A stored login is used only with `share_login`, and none is begun. A link never ends by itself: while its
    server is down, each request is answered with an error.
    """
    from gatewright.gateway.links.remote.link import opener

    return opener(server, max_bytes=max_bytes, personal=False)
