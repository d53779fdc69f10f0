"""Reads a request's body, up to a size limit."""

from starlette.requests import Request

from gatewright.errors import GatewrightError


class TooLarge(GatewrightError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is larger than the limit of {limit} bytes")


async def read_body(request: Request, limit: int) -> bytes:
    """Raises `TooLarge`, or Starlette's `ClientDisconnect`. A chunked body is counted as it comes."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise TooLarge(limit)
    chunks = []
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise TooLarge(limit)
        chunks.append(chunk)
    return b"".join(chunks)
