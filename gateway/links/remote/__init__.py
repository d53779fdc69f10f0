"""A link to a server at a URL: Streamable HTTP of both eras, and the older HTTP+SSE."""

from gatewright.gateway.links import Opener
from gatewright.gateway.links.servers import Remote

__all__ = ["remote"]


def remote(server: Remote, *, max_bytes: int) -> Opener:
    """Raises `UsageError` for a URL or header that cannot be sent. Stored logins are used; none is begun.

    A link never ends by itself: while its server is down, each request is answered with an error.
    """
    from gatewright.gateway.links.remote.link import opener

    return opener(server, max_bytes=max_bytes, browser=False)
